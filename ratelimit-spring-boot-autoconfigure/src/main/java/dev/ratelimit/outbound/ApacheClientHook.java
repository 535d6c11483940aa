package dev.ratelimit.outbound;

import java.net.URISyntaxException;
import java.util.function.Supplier;
import org.apache.hc.client5.http.impl.ChainElement;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpRequest;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.http.client.HttpComponentsClientHttpRequestFactoryBuilder;
import org.springframework.http.HttpMethod;

/**
 * Keeps Apache HttpClient from retrying a client's 429 or 503 by itself. It would sleep for any
 * {@code Retry-After}, send an uncounted request, and hide the pause from the other nodes.
 *
 * <p>This hook hides the status from the retry step and restores it afterwards. So the
 * application's own retry strategy stays in place for other URLs and for broken connections.
 */
public final class ApacheClientHook implements BeanPostProcessor {

  private static final String STATUS = ApacheClientHook.class.getName() + ".status";
  private static final int NOT_RETRIED = 499;

  private final Supplier<OutboundClients> clients;

  public ApacheClientHook(Supplier<OutboundClients> clients) {
    this.clients = clients;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return bean instanceof HttpComponentsClientHttpRequestFactoryBuilder builder
        ? builder.withHttpClientCustomizer(this::surroundRetries)
        : bean;
  }

  private void surroundRetries(HttpClientBuilder builder) {
    builder.addExecInterceptorAfter(
        ChainElement.RETRY.name(),
        STATUS + ".hide",
        (request, scope, chain) -> {
          ClassicHttpResponse response = chain.proceed(request, scope);
          int status = response.getCode();
          scope.clientContext.removeAttribute(STATUS);
          if ((status == 429 || status == 503) && hasClient(scope.originalRequest)) {
            scope.clientContext.setAttribute(STATUS, status);
            response.setCode(NOT_RETRIED);
          }
          return response;
        });
    builder.addExecInterceptorBefore(
        ChainElement.RETRY.name(),
        STATUS + ".restore",
        (request, scope, chain) -> {
          ClassicHttpResponse response = chain.proceed(request, scope);
          if (scope.clientContext.removeAttribute(STATUS) instanceof Integer status) {
            response.setCode(status);
          }
          return response;
        });
  }

  private boolean hasClient(HttpRequest request) {
    try {
      return clients.get().find(HttpMethod.valueOf(request.getMethod()), request.getUri()) != null;
    } catch (URISyntaxException e) {
      return false;
    }
  }
}
