package dev.ratelimit.outbound;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/**
 * Adds our interceptor to every builder bean, and replaces it with a wrapper around the request
 * factory, just before a client is built. The wrapper lets uploads stream, and sees the headers of
 * all other interceptors.
 *
 * <p>The builder has no getters, and buffers even for an empty list of interceptors, so this uses
 * its fields. A builder without those fields keeps the interceptor, which limits just the same.
 */
public final class RestClientHook implements BeanPostProcessor {

  private static final String FACTORY = "requestFactory";
  private static final String INTERCEPTORS = "interceptors";
  private static final String CLIENTS_FACTORY = "clientRequestFactory";

  private final Supplier<LimitingInterceptor> limits;

  public RestClientHook(Supplier<LimitingInterceptor> limits) {
    this.limits = limits;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof RestClient.Builder builder) {
      if (interceptorIn(builder) == null) {
        builder.requestInterceptor(limits.get());
      }
      LimitingInterceptor interceptor = interceptorIn(builder);
      if (interceptor != null) {
        return new BuilderProxy<>(
                RestClient.Builder.class,
                RestClient.class,
                finished -> moveToFactory(finished.clone(), interceptor).build())
            .around(builder);
      }
    }
    return bean;
  }

  /** Does the same for a builder that is no bean, and that nothing will change any more. */
  public static void finish(RestClient.Builder builder) {
    LimitingInterceptor interceptor = interceptorIn(builder);
    if (interceptor != null) {
      moveToFactory(builder, interceptor);
    }
  }

  private static RestClient.Builder moveToFactory(
      RestClient.Builder builder, LimitingInterceptor interceptor) {
    DirectFieldAccessor fields = new DirectFieldAccessor(builder);
    builder.requestInterceptors(all -> all.removeIf(interceptor::equals));
    ClientHttpRequestFactory factory = factoryOf(builder);
    if (factory == null) {
      return builder.requestInterceptor(interceptor);
    }
    if (fields.getPropertyValue(INTERCEPTORS) instanceof List<?> others && others.isEmpty()) {
      fields.setPropertyValue(INTERCEPTORS, null);
    }
    return builder.requestFactory(interceptor.wrap(factory));
  }

  /** A builder that was given no factory chooses one when it builds a client. */
  private static @Nullable ClientHttpRequestFactory factoryOf(RestClient.Builder builder) {
    if (new DirectFieldAccessor(builder).getPropertyValue(FACTORY)
        instanceof ClientHttpRequestFactory given) {
      return given;
    }
    DirectFieldAccessor client = new DirectFieldAccessor(builder.build());
    return client.isReadableProperty(CLIENTS_FACTORY)
            && client.getPropertyValue(CLIENTS_FACTORY) instanceof ClientHttpRequestFactory chosen
        ? chosen
        : null;
  }

  private static @Nullable LimitingInterceptor interceptorIn(RestClient.Builder builder) {
    DirectFieldAccessor fields = new DirectFieldAccessor(builder);
    if (fields.isReadableProperty(FACTORY)
        && fields.isReadableProperty(INTERCEPTORS)
        && fields.getPropertyValue(INTERCEPTORS) instanceof List<?> interceptors) {
      for (Object other : interceptors) {
        if (other instanceof LimitingInterceptor interceptor) {
          return interceptor;
        }
      }
    }
    return null;
  }
}
