package dev.ratelimit.callers

import dev.ratelimit.RateLimited
import io.reactivex.rxjava3.core.Single
import java.time.Duration
import java.util.concurrent.CompletableFuture
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.collect
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.future.await
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.withContext
import org.springframework.beans.factory.annotation.Qualifier
import org.springframework.core.ReactiveAdapterRegistry
import org.springframework.core.task.AsyncTaskExecutor
import org.springframework.graphql.data.method.annotation.BatchMapping
import org.springframework.graphql.data.method.annotation.QueryMapping
import org.springframework.graphql.data.method.annotation.SubscriptionMapping
import org.springframework.stereotype.Controller
import org.springframework.util.ReflectionUtils
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.PathVariable
import org.springframework.web.bind.annotation.RestController
import reactor.core.publisher.Flux
import reactor.core.publisher.Mono
import reactor.core.scheduler.Schedulers

/** Each handler leaves the request's thread in its own way, and then calls the named service. */
@RestController
class Callers(
  private val services: Services,
  @Qualifier("applicationTaskExecutor") private val executor: AsyncTaskExecutor,
) {

  @GetMapping("/coroutine/{service}")
  suspend fun coroutine(@PathVariable service: String): String {
    delay(1)
    when (service) {
      "suspending" -> services.suspending()
      "suspendingUnit" -> services.suspendingUnit()
      "suspendingFlow" -> services.suspendingFlow().collect()
      "coldFlow" -> services.coldFlow().collect()
      else -> withContext(Dispatchers.IO) { call(service).awaitSingle() }
    }
    return "done"
  }

  @GetMapping("/flow/{service}")
  fun inFlow(@PathVariable service: String): Flow<String> = flow { emit(coroutine(service)) }

  @GetMapping("/reactor/{service}")
  fun reactor(@PathVariable service: String): Mono<String> =
    Mono.delay(Duration.ofMillis(1)).publishOn(Schedulers.boundedElastic()).flatMap {
      call(service)
    }

  @GetMapping("/executor/{service}")
  suspend fun onExecutor(@PathVariable service: String): String =
    CompletableFuture.supplyAsync({ call(service).block()!! }, executor).await()

  private fun call(service: String): Mono<String> {
    val result = ReflectionUtils.invokeMethod(Services::class.java.getMethod(service), services)!!
    val adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(result.javaClass)
    return Flux.from(adapter?.toPublisher<Any>(result) ?: Mono.empty()).then(Mono.just("done"))
  }
}

@RestController
@RateLimited(LIMITS)
class Handlers(private val work: Work) {
  @GetMapping("/handler/plain") fun plain(): String = work.start().join()

  @GetMapping("/handler/future") fun future(): CompletableFuture<String> = work.start()

  @GetMapping("/handler/mono") fun mono(): Mono<String> = Mono.fromFuture(work.start())

  @GetMapping("/handler/single")
  fun single(): Single<String> = Single.fromCompletionStage(work.start())

  @GetMapping("/handler/suspending") suspend fun suspending(): String = work.start().await()

  @GetMapping("/handler/coldFlow")
  fun coldFlow(): Flow<String> = flow { emit(work.start().await()) }
}

class Book

@Controller
@RateLimited(LIMITS)
class Resolvers(private val work: Work) {
  @QueryMapping fun plain(): String = work.start().join()

  @QueryMapping fun future(): CompletableFuture<String> = work.start()

  @QueryMapping fun mono(): Mono<String> = Mono.fromFuture(work.start())

  @QueryMapping fun single(): Single<String> = Single.fromCompletionStage(work.start())

  @QueryMapping suspend fun suspending(): String = work.start().await()

  @BatchMapping
  fun author(books: List<Book>): Map<Book, String> = books.associateWith { work.start().join() }

  @SubscriptionMapping fun ticks(): Flux<String> = Flux.just("tick")
}

@Controller
class UnlimitedResolvers(private val services: Services) {
  @QueryMapping fun book() = Book()

  @QueryMapping
  suspend fun throughService(): String {
    delay(1)
    return services.suspending()
  }
}
