package dev.ratelimit.outbound;

import java.io.InterruptedIOException;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInitializer;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestTemplate;

/**
 * Wraps the request factory of every template that is a bean or comes from Boot's builder, and
 * wraps it again if the application has set another.
 */
@SuppressWarnings("removal") // Applications use RestTemplate for as long as Spring has it.
public final class RestTemplateHook implements BeanPostProcessor {

  private final Supplier<LimitingInterceptor> interceptor;

  public RestTemplateHook(Supplier<LimitingInterceptor> interceptor) {
    this.interceptor = interceptor;
  }

  /** Limits a template, which may be limited already. */
  public static void install(RestTemplate template, LimitingInterceptor interceptor) {
    Guard guard = new Guard(template, interceptor);
    guard.wrapFactory();
    List<ClientHttpRequestInitializer> initializers = template.getClientHttpRequestInitializers();
    if (initializers.stream().noneMatch(Guard.class::isInstance)) {
      initializers.add(guard);
    }
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    // A mock has no factory.
    if (bean instanceof RestTemplate template && template.getRequestFactory() != null) {
      install(template, interceptor.get());
    }
    return bean;
  }

  private static final class Guard implements ClientHttpRequestInitializer {

    private static final String FACTORY = "requestFactory";

    private final RestTemplate template;
    private final LimitingInterceptor interceptor;
    private boolean replaced;

    Guard(RestTemplate template, LimitingInterceptor interceptor) {
      this.template = template;
      this.interceptor = interceptor;
    }

    /**
     * A request that comes from an unwrapped factory can still wait for its slot here. Only the
     * request can tell, since another thread may have wrapped the factory after it was created.
     */
    @Override
    public void initialize(ClientHttpRequest request) {
      if (factoryWasEverReplaced() && !isLimited(request)) {
        try {
          interceptor.pace(request);
        } catch (InterruptedIOException e) {
          throw new ResourceAccessException("The request was not sent", e);
        }
      }
    }

    private synchronized boolean factoryWasEverReplaced() {
      replaced |= wrapFactory();
      return replaced;
    }

    /** A request that has interceptors keeps its factory in a field. */
    private static boolean isLimited(ClientHttpRequest request) {
      if (request instanceof LimitedRequest) {
        return true;
      }
      DirectFieldAccessor fields = new DirectFieldAccessor(request);
      return fields.isReadableProperty(FACTORY)
          && fields.getPropertyValue(FACTORY) instanceof ClientHttpRequestFactory factory
          && LimitingInterceptor.isLimited(factory);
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
