package dev.ratelimit.outbound;

import java.io.InterruptedIOException;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInitializer;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestTemplate;

/**
 * Wraps a template's request factory, and wraps it again if the application has set another. For a
 * bean that happens before its first request.
 */
@SuppressWarnings("removal") // Applications use RestTemplate for as long as Spring has it.
public final class RestTemplateHook implements BeanPostProcessor {

  public static void install(RestTemplate template, LimitingInterceptor interceptor) {
    Guard guard = new Guard(template, interceptor);
    guard.wrapFactory();
    template.getClientHttpRequestInitializers().add(guard);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof RestTemplate template) {
      for (ClientHttpRequestInitializer initializer : template.getClientHttpRequestInitializers()) {
        if (initializer instanceof Guard guard) {
          guard.wrapFactory();
        }
      }
    }
    return bean;
  }

  private record Guard(RestTemplate template, LimitingInterceptor interceptor)
      implements ClientHttpRequestInitializer {

    /** A request that comes from an unwrapped factory can still wait for its slot here. */
    @Override
    public void initialize(ClientHttpRequest request) {
      if (wrapFactory()) {
        try {
          interceptor.pace(request);
        } catch (InterruptedIOException e) {
          throw new ResourceAccessException("The request was not sent", e);
        }
      }
    }

    /** Returns false if it was wrapped already. */
    boolean wrapFactory() {
      ClientHttpRequestFactory factory = template.getRequestFactory();
      if (LimitingInterceptor.isLimited(factory)) {
        return false;
      }
      // The template puts its interceptors in front of whichever factory it has.
      template.setRequestFactory(
          interceptor.wrap(
              !template.getInterceptors().isEmpty()
                      && factory instanceof InterceptingClientHttpRequestFactory intercepting
                  ? intercepting.getDelegate()
                  : factory));
      return true;
    }
  }
}
