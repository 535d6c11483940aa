package dev.ratelimit.callers

import dev.ratelimit.RateLimited
import io.reactivex.rxjava3.core.Completable
import io.reactivex.rxjava3.core.Flowable
import io.reactivex.rxjava3.core.Maybe
import io.reactivex.rxjava3.core.Observable
import io.reactivex.rxjava3.core.Single
import io.smallrye.mutiny.Multi
import io.smallrye.mutiny.Uni
import java.util.concurrent.CompletableFuture
import kotlinx.coroutines.Deferred
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.future.asDeferred
import kotlinx.coroutines.future.await
import org.reactivestreams.Publisher
import org.springframework.stereotype.Service
import reactor.adapter.JdkFlowAdapter
import reactor.core.publisher.Flux
import reactor.core.publisher.Mono

const val LIMITS = "2/hour, 1 concurrent"

/** One method for each kind of result. */
@Service
@RateLimited(LIMITS)
class Services(private val work: Work) {
  fun plain(): String = work.start().join()

  fun future(): CompletableFuture<String> = work.start()

  fun mono(): Mono<String> = Mono.fromFuture(work.start())

  fun flux(): Flux<String> = mono().flux()

  fun publisher(): Publisher<String> = flux()

  fun jdkPublisher(): java.util.concurrent.Flow.Publisher<String> =
    JdkFlowAdapter.publisherToFlowPublisher(mono())

  suspend fun suspending(): String = work.start().await()

  suspend fun suspendingUnit() {
    work.start().await()
  }

  suspend fun suspendingFlow(): Flow<String> = coldFlow()

  fun coldFlow(): Flow<String> = flow { emit(work.start().await()) }

  fun deferred(): Deferred<String> = work.start().asDeferred()

  fun single(): Single<String> = Single.fromCompletionStage(work.start())

  fun maybe(): Maybe<String> = single().toMaybe()

  fun completable(): Completable = single().ignoreElement()

  fun flowable(): Flowable<String> = single().toFlowable()

  fun observable(): Observable<String> = single().toObservable()

  fun uni(): Uni<String> = Uni.createFrom().completionStage(work.start())

  fun multi(): Multi<String> = uni().toMulti()
}
