package dev.ratelimit.aop;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Methods whose result comes later. Loaded only where Reactor is present. */
final class AsyncResults {

  /** A call of such a method. */
  interface Call {
    @Nullable Object run() throws Throwable;
  }

  private AsyncResults() {}

  static boolean isPublisher(Class<?> type) {
    return type == Mono.class || type == Flux.class || type == Publisher.class;
  }

  static Object failed(Class<?> publisherType, Throwable failure) {
    return publisherType == Mono.class ? Mono.error(failure) : Flux.error(failure);
  }

  /** Returns a publisher that runs the action once it completes, fails or is cancelled. */
  static Object whenDone(Object publisher, Runnable action) {
    return publisher instanceof Mono<?> mono
        ? mono.doOnSuccess(value -> action.run()).doFinally(signal -> action.run())
        : Flux.from((Publisher<?>) publisher)
            .doOnTerminate(action)
            .doFinally(signal -> action.run());
  }

  /** Returns whether this thread is an event loop, which a method with this result can spare. */
  static boolean mustLeaveThread(Class<?> type) {
    return Schedulers.isInNonBlockingThread()
        && (isPublisher(type) || type == CompletableFuture.class || type == CompletionStage.class);
  }

  /** Returns a result of the given type, which makes the call on a thread that may block. */
  @SuppressWarnings("FutureReturnValueIgnored") // The method's caller gets the future.
  static Object offThread(Class<?> type, Call call) {
    Mono<Object> result =
        Mono.create(
                sink -> {
                  try {
                    sink.success(call.run());
                  } catch (Throwable e) {
                    sink.error(e);
                  }
                })
            .subscribeOn(Schedulers.boundedElastic());
    if (type == Mono.class) {
      return result.flatMap(value -> (Mono<?>) value);
    }
    if (isPublisher(type)) {
      return result.flatMapMany(value -> (Publisher<?>) value);
    }
    return result.flatMap(value -> Mono.fromCompletionStage((CompletionStage<?>) value)).toFuture();
  }
}
