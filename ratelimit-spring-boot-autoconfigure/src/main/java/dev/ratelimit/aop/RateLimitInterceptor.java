package dev.ratelimit.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PaidCall;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.Requester;
import dev.ratelimit.engine.Tab;
import dev.ratelimit.store.Subject;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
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

  private static final boolean REACTOR =
      ClassUtils.isPresent(
          "reactor.core.publisher.Mono", RateLimitInterceptor.class.getClassLoader());

  /** The attribute of a call that was charged before {@code @Async} took it to another thread. */
  private static final String CHARGED = RateLimitInterceptor.class.getName();

  /** A call outside of a request. */
  private record Nobody(Tab tab) implements Requester {
    @Override
    public Subject subject(Policy policy) {
      return Subject.EVERYONE;
    }

    @Override
    public @Nullable String tier() {
      return null;
    }
  }

  private record Charged(PaidCall call, Requester requester, boolean lastsAsLongAsTheRequest) {
    void end(@Nullable Throwable failure) {
      if (requester instanceof Nobody) {
        call.endAlone();
      } else {
        call.end(failure instanceof RateLimitExceededException);
      }
    }
  }

  private final LimitedMethods methods;
  private final Supplier<Engine> engine;
  private final Supplier<Requester.Finder> requests;
  private final boolean beforeAsync;

  /**
   * Looks its beans up at the first call, since advisors are created before all others.
   *
   * @param beforeAsync whether it only charges, and a second one after {@code @Async} sees the work
   *     end
   */
  RateLimitInterceptor(LimitedMethods methods, BeanFactory beans, boolean beforeAsync) {
    this.methods = methods;
    this.engine = SingletonSupplier.of(() -> beans.getBean(Engine.class));
    this.requests =
        SingletonSupplier.of(
            () -> beans.getBeanProvider(Requester.Finder.class).getIfAvailable(() -> () -> null));
    this.beforeAsync = beforeAsync;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
    if (call.getUserAttribute(CHARGED) instanceof Charged charged) {
      return run(call, charged);
    }
    Object target = call.getThis();
    Class<?> type = target == null ? call.getMethod().getDeclaringClass() : target.getClass();
    LimitedMethod method = methods.rulesOf(call.getMethod(), type);
    if (method == null) {
      return call.proceed();
    }
    Requester current = requests.get().current();
    Requester requester =
        current != null ? current : new Nobody(new Tab(engine.get(), decision -> {}));
    Class<?> result = call.getMethod().getReturnType();
    if (REACTOR && AsyncResults.mustLeaveThread(result)) {
      return AsyncResults.offThread(result, () -> chargeAndRun(call, method, requester));
    }
    return chargeAndRun(call, method, requester);
  }

  private @Nullable Object chargeAndRun(
      ProxyMethodInvocation call, LimitedMethod method, Requester requester) throws Throwable {
    PaidCall paid;
    try {
      paid =
          requester
              .tab()
              .chargeCall(method, method.computed(requester, call.getArguments()), requester);
    } catch (RateLimitExceededException refusal) {
      return refuse(call.getMethod().getReturnType(), refusal);
    }
    Charged charged =
        new Charged(
            paid, requester, method.isHandler() && !beforeAsync && !(requester instanceof Nobody));
    if (beforeAsync) {
      call.setUserAttribute(CHARGED, charged);
      return proceed(call, charged);
    }
    return run(call, charged);
  }

  private static @Nullable Object run(MethodInvocation call, Charged charged) throws Throwable {
    Object result = proceed(call, charged);
    if (charged.call.holdsPermits()) {
      // The method has returned, but its work may not have ended.
      if (result instanceof CompletionStage<?> stage) {
        var unused = stage.whenComplete((value, failure) -> charged.end(failure));
        return result;
      } else if (REACTOR
          && result != null
          && AsyncResults.isPublisher(call.getMethod().getReturnType())) {
        return AsyncResults.whenDone(result, () -> charged.end(null));
      }
    }
    if (charged.lastsAsLongAsTheRequest) {
      charged.call.lastsAsLongAsTheRequest();
    } else {
      charged.end(null);
    }
    return result;
  }

  private static @Nullable Object proceed(MethodInvocation call, Charged charged) throws Throwable {
    try {
      return call.proceed();
    } catch (Throwable failure) {
      charged.end(failure);
      throw failure;
    }
  }

  /** An asynchronous method's caller looks for failures in the result. */
  private static Object refuse(Class<?> result, RateLimitExceededException refusal) {
    if (result == CompletableFuture.class || result == CompletionStage.class) {
      return CompletableFuture.failedFuture(refusal);
    }
    if (REACTOR && AsyncResults.isPublisher(result)) {
      return AsyncResults.failed(result, refusal);
    }
    throw refusal;
  }
}
