package dev.ratelimit.threads;

import java.lang.reflect.Method;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;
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

  /** Returns the method's kind. */
  public static ResultKind of(Method method) {
    Class<?> type = method.getReturnType();
    if (KotlinDetector.isSuspendingFunction(method) || isKotlinFlow(type)) {
      return COROUTINE;
    } else if (CompletionStage.class.isAssignableFrom(type)) {
      return FUTURE;
    } else if (adapterFor(type) == null && !Flow.Publisher.class.isAssignableFrom(type)) {
      return PLAIN;
    }
    return type.getName().matches("reactor\\..*|org\\.reactivestreams\\..*") ? REACTOR : ADAPTED;
  }

  /**
   * Checks that the limiter can tell when the work of a method of this kind ends.
   *
   * @throws IllegalArgumentException if it cannot, with a message that says how to fix that
   */
  public void requireSupported(Method method) {
    if (this == COROUTINE) {
      requireCoroutineSupport(method);
    } else if (isReactive()) {
      requireAdapter(method.getReturnType());
    }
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

  private static void requireAdapter(Class<?> type) {
    ReactiveAdapter adapter = adapterFor(type);
    Assert.isTrue(
        adapter != null && REACTOR_PRESENT,
        "A reactive result needs Reactor. Add the dependency io.projectreactor:reactor-core.");
    Assert.isTrue(
        type.isAssignableFrom(adapter.getReactiveType()),
        () ->
            "The limiter cannot return a %s. Declare the result as %s."
                .formatted(type.getName(), adapter.getReactiveType().getName()));
  }

  private static @Nullable ReactiveAdapter adapterFor(Class<?> type) {
    return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
  }

  private static void requireCoroutineSupport(Method method) {
    Assert.isTrue(
        COROUTINES_PRESENT && KotlinDetector.isKotlinReflectPresent(),
        "Spring's proxies need two libraries for coroutines. Add the dependencies org.jetbrains.kotlinx:kotlinx-coroutines-reactor and org.jetbrains.kotlin:kotlin-reflect.");
    Assert.isTrue(
        !Publisher.class.isAssignableFrom(new MethodParameter(method, -1).getParameterType()),
        "Spring's proxies cannot return a publisher from a suspend function. Remove suspend, or return a Flow.");
  }

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, ResultKind.class.getClassLoader());
  }
}
