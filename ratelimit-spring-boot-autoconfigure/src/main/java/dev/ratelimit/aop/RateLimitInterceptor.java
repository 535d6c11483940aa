package dev.ratelimit.aop;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.Requester;
import dev.ratelimit.engine.Tab;
import dev.ratelimit.store.Subject;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Charges a call of an annotated method, and runs it only if it is allowed. */
final class RateLimitInterceptor implements MethodInterceptor {

  private static final boolean REACTOR =
      ClassUtils.isPresent(
          "reactor.core.publisher.Mono", RateLimitInterceptor.class.getClassLoader());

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

  private final LimitedMethods methods;
  private final Supplier<Engine> engine;
  private final Supplier<Requester.Finder> requests;

  /** Looks its beans up at the first call, since advisors are created before all others. */
  RateLimitInterceptor(LimitedMethods methods, BeanFactory beans) {
    this.methods = methods;
    this.engine = SingletonSupplier.of(() -> beans.getBean(Engine.class));
    this.requests =
        SingletonSupplier.of(
            () -> beans.getBeanProvider(Requester.Finder.class).getIfAvailable(() -> () -> null));
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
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

  private static @Nullable Object chargeAndRun(
      MethodInvocation call, LimitedMethod method, Requester requester) throws Throwable {
    Tab tab = requester.tab();
    List<Tab.Payment> payments;
    try {
      payments = tab.chargeCall(method, method.computed(requester, call.getArguments()), requester);
    } catch (RateLimitExceededException refusal) {
      return refuse(call.getMethod().getReturnType(), refusal);
    }
    try {
      return call.proceed();
    } catch (RateLimitExceededException inner) {
      tab.refusedWithin(payments);
      throw inner;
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
