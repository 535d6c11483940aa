package dev.ratelimit.client;

import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInterceptor;

/**
 * The bean that applies {@code ratelimit.clients} to a {@code RestClient} or {@code RestTemplate}
 * that is built by hand. Add it after other interceptors, so that it sees their headers. A request
 * is charged once, even if the starter has already limited the client.
 */
public interface OutboundRateLimitInterceptor extends ClientHttpRequestInterceptor {

  /**
   * Returns a request factory that applies the same limits as this interceptor. Use it for large
   * uploads, since Spring buffers each request's body in memory if a client has any interceptor.
   */
  ClientHttpRequestFactory wrap(ClientHttpRequestFactory factory);
}
