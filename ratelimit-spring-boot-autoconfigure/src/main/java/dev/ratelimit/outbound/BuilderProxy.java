package dev.ratelimit.outbound;

import static java.util.Objects.requireNonNull;

import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;

/**
 * Lets the limiter make the last change to a client's builder. After Boot's customizers have run,
 * the application may still replace the request factory, or add the filter that sets a key's
 * header.
 *
 * @param build builds a client from the builder as the application has left it
 */
record BuilderProxy<B, C>(Class<B> builderType, Class<C> clientType, Function<B, C> build) {

  /** Returns a proxy whose clones, and whose clients' {@code mutate()}, are proxies too. */
  B around(B builder) {
    return proxy(
        builderType,
        builder,
        call ->
            switch (call.getMethod().getName()) {
              case "build" -> aroundClient(build.apply(builder));
              case "clone" -> around(builderType.cast(requireNonNull(call.proceed())));
              default -> call.proceed();
            });
  }

  private C aroundClient(C client) {
    return proxy(
        clientType,
        client,
        call ->
            call.getMethod().getName().equals("mutate")
                ? around(builderType.cast(requireNonNull(call.proceed())))
                : call.proceed());
  }

  private static <T> T proxy(Class<T> type, T target, MethodInterceptor interceptor) {
    ProxyFactory factory = new ProxyFactory(type, interceptor);
    factory.setTarget(target);
    return type.cast(factory.getProxy(type.getClassLoader()));
  }
}
