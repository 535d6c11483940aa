package dev.ratelimit.aop;

import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.ResultKind;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.ThreadContextElementKt;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Flux;

/**
 * Binds the request to each thread on which a controller's {@code suspend} function runs. An
 * annotated service that blocks needs that, since it sees no coroutine context. Without such a
 * service, no controller is advised.
 */
public final class CoroutineAdvisor extends StaticMethodMatcherPointcutAdvisor {

  private static final long serialVersionUID = 1;

  private final transient Supplier<Boolean> needed;

  /** Bounded by the application's handler methods. */
  private final transient Map<Method, ReactiveResult> results = new ConcurrentHashMap<>();

  public CoroutineAdvisor(ListableBeanFactory beans) {
    setAdvice((MethodInterceptor) call -> inRequest((ProxyMethodInvocation) call));
    this.needed = SingletonSupplier.of(() -> hasServiceWithoutContext(beans));
  }

  @Override
  public boolean matches(Method method, Class<?> type) {
    return KotlinDetector.isSuspendingFunction(method)
        && Annotations.roleOf(method, type) != Annotations.Role.SERVICE
        && canBeProxied(type)
        && needed.get();
  }

  /** Kotlin's plugin for Spring opens all of a controller. */
  private static boolean canBeProxied(Class<?> type) {
    return !Modifier.isFinal(type.getModifiers())
        && Arrays.stream(type.getDeclaredMethods())
            .noneMatch(
                method ->
                    Annotations.roleOf(method, type) != Annotations.Role.SERVICE
                        && Modifier.isFinal(method.getModifiers()));
  }

  private static boolean hasServiceWithoutContext(ListableBeanFactory beans) {
    return Arrays.stream(beans.getBeanNamesForType(Object.class, true, false))
        .map(name -> beans.getType(name, false))
        .filter(Objects::nonNull)
        .map(ClassUtils::getUserClass)
        .anyMatch(
            type ->
                Annotations.annotatedMethods(type).stream()
                    .anyMatch(
                        method ->
                            Annotations.roleOf(method, type) == Annotations.Role.SERVICE
                                && !ResultKind.of(method).hasContext()));
  }

  private Object inRequest(ProxyMethodInvocation call) {
    ReactiveResult result = results.computeIfAbsent(call.getMethod(), ReactiveResult::of);
    return result.fromFlux(
        Flux.deferContextual(
            context -> {
              RequestScope scope = context.getOrDefault(RequestScope.KEY, null);
              CoroutineContext binding =
                  ThreadContextElementKt.asContextElement(RequestScope.CURRENT, scope);
              return AsyncResults.result(scope, () -> Coroutines.proceedWith(call, binding))
                  .flatMapMany(result::toPublisher);
            }));
  }
}
