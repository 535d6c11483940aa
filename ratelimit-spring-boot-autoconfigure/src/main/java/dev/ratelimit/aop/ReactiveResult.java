package dev.ratelimit.aop;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.threads.ResultKind;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.function.SingletonSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Converts a method's reactive result to a {@link Flux} and back. Loaded only where Reactor is
 * present.
 */
record ReactiveResult(Supplier<ReactiveAdapter> adapter) {

  /** Looks the adapter up at the first call, since start-up may still replace it. */
  static ReactiveResult of(Method method) {
    return new ReactiveResult(
        SingletonSupplier.of(
            () ->
                requireNonNull(
                    ReactiveAdapterRegistry.getSharedInstance().getAdapter(typeOf(method)))));
  }

  Publisher<Object> toPublisher(Object result) {
    return adapter.get().toPublisher(result);
  }

  /** A single value waits for the end, so that the permits are free by the time it is seen. */
  Object fromFlux(Flux<Object> results) {
    return requireNonNull(
        adapter
            .get()
            .fromPublisher(adapter.get().isMultiValue() ? results : results.singleOrEmpty()));
  }

  /** Inside Spring's proxy, a suspend function returns a Mono, or a Flux in place of a Flow. */
  private static Class<?> typeOf(Method method) {
    if (!KotlinDetector.isSuspendingFunction(method)) {
      return method.getReturnType();
    }
    return ResultKind.isKotlinFlow(new MethodParameter(method, -1).getParameterType())
        ? Flux.class
        : Mono.class;
  }
}
