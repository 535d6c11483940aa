package dev.ratelimit.aop;

import dev.ratelimit.engine.PaidCall;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Reactor's side of methods whose result comes later. Loaded only where Reactor is present. */
final class AsyncResults {

  /** A call of such a method. */
  interface Call {
    @Nullable Object run() throws Throwable;
  }

  private AsyncResults() {}

  static boolean isPublisher(Class<?> type) {
    return type == Mono.class || type == Flux.class || type == Publisher.class;
  }

  static boolean onEventLoop() {
    return Schedulers.isInNonBlockingThread();
  }

  /**
   * Returns a publisher that charges and calls for each subscription, since that is when the work
   * happens: never for an unused fallback, and again for each retry.
   */
  static Object perSubscription(Class<?> type, Supplier<PaidCall> charge, Call call) {
    Flux<Object> results =
        Flux.defer(
            () -> {
              Flux<Object> charged =
                  Flux.using(
                      charge::get, paid -> work(call).doOnError(paid::end), paid -> paid.end(null));
              return onEventLoop() ? charged.subscribeOn(Schedulers.boundedElastic()) : charged;
            });
    // Waits for the end, so that the permits are free by the time the value is seen.
    return type == Mono.class ? results.singleOrEmpty() : results;
  }

  /** Makes the call of a method that returns a future on a thread that may block. */
  static CompletableFuture<Object> offThread(Call call) {
    return result(call)
        .subscribeOn(Schedulers.boundedElastic())
        .<Object>flatMap(future -> Mono.fromCompletionStage((CompletionStage<?>) future))
        .toFuture();
  }

  private static Flux<Object> work(Call call) {
    return result(call).flatMapMany(publisher -> (Publisher<?>) publisher);
  }

  private static Mono<Object> result(Call call) {
    return Mono.create(
        sink -> {
          try {
            sink.success(call.run());
          } catch (Throwable e) {
            sink.error(e);
          }
        });
  }
}
