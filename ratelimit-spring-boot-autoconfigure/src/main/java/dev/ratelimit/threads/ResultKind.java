package dev.ratelimit.threads;

import java.lang.reflect.Method;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.reactivestreams.Publisher;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** How a method delivers its result, which tells when its work starts and ends. */
public enum ResultKind {
  /** The work has ended when the method returns. */
  PLAIN,

  /** A {@link CompletionStage}. */
  FUTURE,

  /** A Mono, a Flux or a Publisher, whose subscriber brings Reactor's context. */
  REACTOR,

  /** Kotlin's {@code suspend} function or {@code Flow}, whose caller brings Reactor's context. */
  COROUTINE,

  /** Any other type in Spring's {@link ReactiveAdapterRegistry}. It has no such context. */
  ADAPTED;

  public static final boolean REACTOR_PRESENT = isPresent("reactor.core.publisher.Mono");

  /** Whether Spring can run coroutines. */
  public static final boolean COROUTINES_PRESENT = isPresent("kotlinx.coroutines.reactor.MonoKt");

  private static final String KOTLIN_FLOW = "kotlinx.coroutines.flow.Flow";

  /**
   * Returns the method's kind.
   *
   * @throws IllegalArgumentException with the fix, if the end of its work cannot be seen
   */
  public static ResultKind of(Method method) {
    Class<?> type = method.getReturnType();
    if (KotlinDetector.isSuspendingFunction(method) || isKotlinFlow(type)) {
      return ofCoroutine(method);
    } else if (CompletionStage.class.isAssignableFrom(type)) {
      return FUTURE;
    }
    ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
    if (adapter == null && !Flow.Publisher.class.isAssignableFrom(type)) {
      return PLAIN;
    }
    Assert.isTrue(
        adapter != null && REACTOR_PRESENT,
        "A reactive result needs Reactor. Add the dependency io.projectreactor:reactor-core.");
    Assert.isTrue(
        type.isAssignableFrom(adapter.getReactiveType()),
        () ->
            "The limiter cannot return a %s. Declare the result as %s."
                .formatted(type.getName(), adapter.getReactiveType().getName()));
    return hasContext(method) ? REACTOR : ADAPTED;
  }

  /** As {@link #hasContext()}, without checking that the method can be limited. */
  public static boolean hasContext(Method method) {
    Class<?> type = method.getReturnType();
    return KotlinDetector.isSuspendingFunction(method)
        || isKotlinFlow(type)
        || type.getName().matches("reactor\\..*|org\\.reactivestreams\\..*");
  }

  public static boolean isKotlinFlow(Class<?> type) {
    return type.getName().equals(KOTLIN_FLOW);
  }

  /** Returns whether the work starts with each subscription. */
  public boolean isReactive() {
    return this != PLAIN && this != FUTURE;
  }

  /** Returns whether a call finds its request in Reactor's context, on whichever thread. */
  public boolean hasContext() {
    return this == REACTOR || this == COROUTINE;
  }

  private static ResultKind ofCoroutine(Method method) {
    Assert.isTrue(
        COROUTINES_PRESENT && KotlinDetector.isKotlinReflectPresent(),
        "Spring's proxies need two libraries for coroutines. Add the dependencies org.jetbrains.kotlinx:kotlinx-coroutines-reactor and org.jetbrains.kotlin:kotlin-reflect.");
    Assert.isTrue(
        !Publisher.class.isAssignableFrom(new MethodParameter(method, -1).getParameterType()),
        "Spring's proxies cannot return a publisher from a suspend function. Remove suspend, or return a Flow.");
    return COROUTINE;
  }

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, ResultKind.class.getClassLoader());
  }
}
