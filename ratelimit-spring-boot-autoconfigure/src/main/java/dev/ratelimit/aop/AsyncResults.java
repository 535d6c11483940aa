package dev.ratelimit.aop;

import dev.ratelimit.engine.request.MethodCall;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.ReactorPropagation;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.ResultKind;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Charges methods that return a reactive type or a future, without blocking an event loop. Loaded
 * only where Reactor is present.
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

  /** Reads the caller and the arguments of a call. */
  interface Preparation {
    PreparedCall forRequest(@Nullable RequestScope scope);
  }

  private final ReactorBridge bridge;
  private final RequestScope.Finder requests;

  AsyncResults(BeanFactory beans, RequestScope.Finder requests) {
    this.requests = requests;
    this.bridge = beans.getBean(ReactorBridge.class);
  }

  static boolean onEventLoop() {
    return Schedulers.isInNonBlockingThread();
  }

  /**
   * Returns a result that charges and calls for each subscription, since that is when the work
   * happens: never for an unused fallback, and again for each retry. The request is the one in the
   * subscriber's context, else that of the subscriber's thread, else that of the method's caller.
   */
  Object perSubscription(LimitedMethod method, Preparation charge, Call call) {
    RequestScope ofCaller = shared(requests.scope());
    return method
        .reactiveResult()
        .fromFlux(
            Flux.deferContextual(
                context -> {
                  if (context.hasKey(RequestScope.KEY)) {
                    return charged(context.get(RequestScope.KEY), method, charge, call);
                  }
                  RequestScope ofThread = shared(requests.scope());
                  RequestScope scope = ofThread != null ? ofThread : ofCaller;
                  return ReactorPropagation.within(scope, charged(scope, method, charge, call));
                }));
  }

  /** Charges and calls a method that returns a future on threads that may block. */
  CompletableFuture<Object> offThread(Preparation charge, PaidWork work) {
    RequestScope scope = shared(requests.scope());
    // Return a copy, so that cancelling it cannot skip work that has already been charged.
    return bridge
        .decide(waiter -> charge.forRequest(scope).charge(waiter))
        .map(PreparedCall.Decided::requireAllowed)
        .publishOn(Schedulers.boundedElastic())
        .flatMap(paid -> result(scope, () -> work.run(paid)))
        .<Object>flatMap(future -> Mono.fromCompletionStage((CompletionStage<?>) future))
        .toFuture()
        .copy();
  }

  private Flux<Object> charged(
      @Nullable RequestScope scope, LimitedMethod method, Preparation charge, Call call) {
    boolean endsWithTheRequest = scope != null && method.isHandler();
    // The future releases the permits even if they are granted after the subscriber has cancelled.
    return Flux.using(
        CompletableFuture<MethodCall>::new,
        payment ->
            pay(scope, method, charge, payment)
                .map(PreparedCall.Decided::requireAllowed)
                .flatMapMany(
                    paid ->
                        result(scope, call)
                            .flatMapMany(method.reactiveResult()::toPublisher)
                            .doOnError(paid::end)),
        payment -> {
          var unused =
              payment.thenAccept(
                  endsWithTheRequest ? MethodCall::endWithTheRequest : paid -> paid.end(null));
        });
  }

  private Mono<PreparedCall.Decided> pay(
      @Nullable RequestScope scope,
      LimitedMethod method,
      Preparation charge,
      CompletableFuture<MethodCall> payment) {
    UnaryOperator<PreparedCall.Decided> keep =
        decided -> {
          payment.complete(decided.call());
          return decided;
        };
    // Blocking code waits on its own thread, and so keeps its thread-locals. A request's other
    // threads
    // never wait: one may be Redis's event loop, which Reactor does not mark as non-blocking.
    boolean mayWait =
        scope != null
            ? scope.ownsThread()
            : method.resultKind() != ResultKind.COROUTINE && !onEventLoop();
    return mayWait
        ? Mono.fromSupplier(() -> keep.apply(charge.forRequest(scope).chargeAndWait()))
        : bridge.decide(waiter -> charge.forRequest(scope).charge(waiter).thenApply(keep));
  }

  static Mono<Object> result(@Nullable RequestScope scope, Call call) {
    return Mono.create(
        sink -> {
          try {
            sink.success(runWithin(scope, call));
          } catch (Throwable e) {
            sink.error(e);
          }
        });
  }

  private static @Nullable Object runWithin(@Nullable RequestScope scope, Call call)
      throws Throwable {
    RequestScope outer = RequestScope.bind(scope);
    try {
      return call.run();
    } finally {
      RequestScope.bind(outer);
    }
  }

  private static @Nullable RequestScope shared(@Nullable RequestScope scope) {
    return scope == null ? null : scope.share();
  }
}
