package dev.ratelimit.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.request.MethodCall;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.ResultKind;
import java.lang.reflect.Array;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Charges a call of an annotated method, and runs it only if it is allowed. */
final class RateLimitInterceptor implements MethodInterceptor {

  /** The attribute of a call that was charged before {@code @Async} took it to another thread. */
  private static final String QUEUED = RateLimitInterceptor.class.getName();

  private record Queued(MethodCall paid, AtomicBoolean started) {}

  private final LimitedMethods methods;
  private final Supplier<Engine> engine;
  private final Supplier<RequestScope.Finder> requests;
  private final Supplier<AsyncResults> async;
  private final boolean beforeAsync;

  /**
   * Looks its beans up at the first call, since advisors are created before all others.
   *
   * @param beforeAsync whether this interceptor runs before {@code @Async}. If so it only charges,
   *     and a second interceptor on the executor's thread releases the permits
   */
  RateLimitInterceptor(LimitedMethods methods, BeanFactory beans, boolean beforeAsync) {
    this.methods = methods;
    this.engine = SingletonSupplier.of(() -> beans.getBean(Engine.class));
    this.requests =
        SingletonSupplier.of(
            () ->
                beans
                    .getBeanProvider(RequestScope.Finder.class)
                    .getIfAvailable(() -> RequestScope.Finder.NONE));
    this.async = SingletonSupplier.of(() -> new AsyncResults(beans, requests.get()));
    this.beforeAsync = beforeAsync;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The method's caller gets the future.
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
    if (call.getUserAttribute(QUEUED) instanceof Queued queued) {
      queued.started.set(true);
      return run(call, queued.paid, false);
    }
    Object target = call.getThis();
    Class<?> type = target == null ? call.getMethod().getDeclaringClass() : target.getClass();
    LimitedMethod method = methods.rulesOf(call.getMethod(), type);
    if (method == null) {
      return call.proceed();
    }

    Class<?> result = call.getMethod().getReturnType();
    if (method.resultKind().isReactive()) {
      return async.get().perSubscription(method, prepareDeferred(method, call), call);
    }
    boolean future = result == CompletableFuture.class || result == CompletionStage.class;
    if (ResultKind.REACTOR_PRESENT && AsyncResults.onEventLoop()) {
      if (future) {
        return async
            .get()
            .offThread(prepareDeferred(method, call), paid -> run(call, paid, method));
      } else if (requests.get().isReactive()) {
        throw new IllegalStateException(
            "@RateLimited would block an event loop in %s. Return a Mono, a Flux or a CompletableFuture, make it a suspend function, or call it on a thread that may block."
                .formatted(
                    ClassUtils.getQualifiedMethodName(
                        call.getMethod(), ClassUtils.getUserClass(type))));
      }
    }
    try {
      return chargeAndRun(call, method, future);
    } catch (RateLimitExceededException refusal) {
      RequestScope scope = RequestScope.CURRENT.get();
      if (scope == null || !scope.answer(method, refusal)) {
        throw refusal;
      }
      // The refusal replaces the result, but the proxy rejects null for a primitive return type.
      return result.isPrimitive() && result != void.class
          ? Array.get(Array.newInstance(result, 1), 0)
          : null;
    }
  }

  private @Nullable Object chargeAndRun(
      ProxyMethodInvocation call, LimitedMethod method, boolean future) throws Throwable {
    MethodCall paid;
    try {
      paid =
          prepare(method, call, requests.get().current(), false).chargeAndWait().requireAllowed();
    } catch (RateLimitExceededException refusal) {
      if (future) {
        return CompletableFuture.failedFuture(refusal);
      }
      throw refusal;
    }
    return run(call, paid, method);
  }

  /**
   * Prepares a call that is charged later, when its subscriber is known. A call made by a caller
   * resolver is prepared now: on another thread it would invoke that resolver again.
   */
  private AsyncResults.Preparation prepareDeferred(LimitedMethod method, MethodInvocation call) {
    RequestContext request = requests.get().current();
    if (request != null && request.isIdentifying()) {
      PreparedCall prepared = prepare(method, call, request, true);
      return scope -> prepared;
    }
    return scope -> prepare(method, call, scope == null ? null : scope.requestContext(), false);
  }

  private PreparedCall prepare(
      LimitedMethod method,
      MethodInvocation call,
      @Nullable RequestContext request,
      boolean deferred) {
    if (request == null && !requests.get().equals(RequestScope.Finder.NONE)) {
      method.warnOfUnknownCaller();
    }
    return PreparedCall.of(engine.get(), method, request, call.getArguments(), deferred);
  }

  private @Nullable Object run(ProxyMethodInvocation call, MethodCall paid, LimitedMethod method)
      throws Throwable {
    if (!beforeAsync) {
      return run(call, paid, method.isHandler());
    }
    Queued queued = new Queued(paid, new AtomicBoolean());
    call.setUserAttribute(QUEUED, queued);
    Object result = proceed(call, paid);
    if (result instanceof CompletionStage<?> stage) {
      // Work that is cancelled in the executor's queue never gets to the second interceptor.
      var unused =
          stage.whenComplete(
              (value, failure) -> {
                if (!queued.started.get()) {
                  paid.end(failure);
                }
              });
    }
    return result;
  }

  private static @Nullable Object run(MethodInvocation call, MethodCall paid, boolean handler)
      throws Throwable {
    Object result = proceed(call, paid);
    if (handler && paid.isInRequest()) {
      paid.endWithTheRequest();
      return result;
    } else if (result instanceof CompletionStage<?> work && paid.holdsPermits()) {
      // Return a separate future. If the caller cancels it or times out, the work is still running
      // and must keep its permits.
      CompletableFuture<@Nullable Object> own = new CompletableFuture<>();
      var unused =
          work.whenComplete(
              (value, failure) -> {
                paid.end(failure);
                if (failure == null) {
                  own.complete(value);
                } else {
                  own.completeExceptionally(failure);
                }
              });
      return call.getMethod().getReturnType().isInstance(own) ? own : result;
    }
    paid.end(null);
    return result;
  }

  private static @Nullable Object proceed(MethodInvocation call, MethodCall paid) throws Throwable {
    try {
      return call.proceed();
    } catch (Throwable failure) {
      paid.end(failure);
      throw failure;
    }
  }
}
