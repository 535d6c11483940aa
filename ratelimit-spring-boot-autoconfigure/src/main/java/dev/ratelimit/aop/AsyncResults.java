package dev.ratelimit.aop;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.engine.request.MethodCall;
import dev.ratelimit.support.Futures;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.ReactorPropagation;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.ResultKind;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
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
   * Returns a result that charges and calls the method on each subscription. So an unused fallback
   * costs nothing, and each retry is charged. The request is taken from the subscriber's context,
   * else from the subscriber's thread, else from the method's caller.
   */
  Object perSubscription(
      LimitedMethod method, Preparation preparation, ProxyMethodInvocation call) {
    RequestScope ofCaller = shared(requests.scope());
    Supplier<Subscription> subscriptions = () -> new Subscription(method, preparation, bridge);
    if (ResultKind.isKotlinFlow(call.getMethod().getReturnType())) {
      return Coroutines.perCollection(
          subscriptions,
          subscription ->
              inRequest(
                      ofCaller,
                      scope ->
                          subscription
                              .charge(scope)
                              .flatMap(paid -> result(scope, () -> call.invocableClone().proceed()))
                              .flux())
                  .singleOrEmpty());
    }
    return method
        .reactiveResult()
        .fromFlux(inRequest(ofCaller, scope -> charged(subscriptions.get(), scope, method, call)));
  }

  /** Charges and calls a future-returning method, on a thread that may block. */
  CompletableFuture<Object> offThread(Preparation preparation, PaidWork work) {
    RequestScope scope = shared(requests.scope());
    // Return a copy, so that cancelling it cannot skip work that has already been charged.
    return bridge
        .decide(waiter -> preparation.forRequest(scope).charge(waiter))
        .map(PreparedCall.Decided::requireAllowed)
        .publishOn(Schedulers.boundedElastic())
        .flatMap(paid -> result(scope, () -> work.run(paid)))
        .<Object>flatMap(future -> Mono.fromCompletionStage((CompletionStage<?>) future))
        .toFuture()
        .copy();
  }

  private Flux<Object> inRequest(
      @Nullable RequestScope ofCaller, Function<@Nullable RequestScope, Flux<Object>> work) {
    return Flux.deferContextual(
        context -> {
          if (context.hasKey(RequestScope.KEY)) {
            return work.apply(context.get(RequestScope.KEY));
          }
          RequestScope ofThread = shared(requests.scope());
          RequestScope scope = ofThread != null ? ofThread : ofCaller;
          return ReactorPropagation.within(scope, work.apply(scope));
        });
  }

  private static Flux<Object> charged(
      Subscription subscription,
      @Nullable RequestScope scope,
      LimitedMethod method,
      ProxyMethodInvocation call) {
    // A cancelled coroutine runs on until it next suspends, and keeps its permits until then.
    AtomicReference<CompletableFuture<Void>> coroutine = new AtomicReference<>(Futures.DONE);
    return subscription
        .charge(scope)
        .flatMap(
            paid ->
                result(
                    scope,
                    () ->
                        method.resultKind() == ResultKind.COROUTINE && paid.holdsPermits()
                            ? Coroutines.proceedWatching(call, coroutine::set)
                            : call.invocableClone().proceed()))
        .flatMapMany(method.reactiveResult()::toPublisher)
        .doOnComplete(() -> subscription.end(null))
        .doOnError(subscription::end)
        .doOnCancel(
            () -> {
              var unused = requireNonNull(coroutine.get()).thenRun(() -> subscription.end(null));
            });
  }

  static Mono<Object> result(@Nullable RequestScope scope, Call call) {
    return Mono.create(
        sink -> {
          try {
            sink.success(RequestScope.call(scope, call::run));
          } catch (Throwable e) {
            sink.error(e);
          }
        });
  }

  private static @Nullable RequestScope shared(@Nullable RequestScope scope) {
    return scope == null ? null : scope.share();
  }
}
