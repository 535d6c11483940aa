package dev.ratelimit.aop;

import dev.ratelimit.engine.request.MethodCall;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.RequestScope;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.BeanFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Charges methods that return a publisher or a future, without blocking an event loop. Loaded only
 * where Reactor is present.
 */
final class AsyncResults {

  /** Invokes the annotated method. */
  interface Call {
    @Nullable Object run() throws Throwable;
  }

  /** Invokes the annotated method once its call has been allowed. */
  interface PaidWork {
    @Nullable Object run(MethodCall paid) throws Throwable;
  }

  private final ReactorBridge bridge;

  AsyncResults(BeanFactory beans) {
    this.bridge = beans.getBean(ReactorBridge.class);
  }

  static boolean onEventLoop() {
    return Schedulers.isInNonBlockingThread();
  }

  /**
   * Returns a publisher that charges and calls for each subscription, since that is when the work
   * happens: never for an unused fallback, and again for each retry.
   */
  Object perSubscription(
      Class<?> type, LimitedMethod method, Supplier<PreparedCall> charge, Call call) {
    RequestScope ofCaller = RequestScope.CURRENT.get();
    Flux<Object> results =
        Flux.deferContextual(
            context -> charged(context.getOrDefault(RequestScope.KEY, null), method, charge, call));
    if (ofCaller != null) {
      results =
          results.contextWrite(
              context ->
                  context.hasKey(RequestScope.KEY)
                      ? context
                      : context.put(RequestScope.KEY, ofCaller));
    }
    // Waits for the end, so that the permits are free by the time the value is seen.
    return type == Mono.class ? results.singleOrEmpty() : results;
  }

  /** Charges and calls a method that returns a future on threads that may block. */
  CompletableFuture<Object> offThread(Supplier<PreparedCall> charge, PaidWork work) {
    // Return a copy, so that cancelling it cannot skip work that has already been charged.
    return bridge
        .decide(waiter -> charge.get().charge(waiter))
        .map(PreparedCall.Decided::requireAllowed)
        .publishOn(Schedulers.boundedElastic())
        .flatMap(paid -> result(() -> work.run(paid)))
        .<Object>flatMap(future -> Mono.fromCompletionStage((CompletionStage<?>) future))
        .toFuture()
        .copy();
  }

  private Flux<Object> charged(
      @Nullable RequestScope scope,
      LimitedMethod method,
      Supplier<PreparedCall> charge,
      Call call) {
    boolean endsWithTheRequest = scope != null && method.isHandler();
    // The future releases the permits even if they are granted after the subscriber has cancelled.
    return Flux.using(
        CompletableFuture<MethodCall>::new,
        payment ->
            pay(scope, charge, payment)
                .map(PreparedCall.Decided::requireAllowed)
                .flatMapMany(
                    paid ->
                        result(call)
                            .<Object>flatMapMany(publisher -> (Publisher<?>) publisher)
                            .doOnError(paid::end)),
        payment -> {
          var unused =
              payment.thenAccept(
                  endsWithTheRequest ? MethodCall::endWithTheRequest : paid -> paid.end(null));
        });
  }

  private Mono<PreparedCall.Decided> pay(
      @Nullable RequestScope scope,
      Supplier<PreparedCall> charge,
      CompletableFuture<MethodCall> payment) {
    UnaryOperator<PreparedCall.Decided> keep =
        decided -> {
          payment.complete(decided.call());
          return decided;
        };
    // Blocking code waits on its own thread, and so keeps its thread-locals. A reactive request
    // never waits: its thread may be Redis's event loop, which Reactor does not mark as
    // non-blocking.
    return scope == null && !onEventLoop()
        ? Mono.fromSupplier(() -> keep.apply(charge.get().chargeAndWait()))
        : bridge.decide(waiter -> charge.get().charge(waiter).thenApply(keep));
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
