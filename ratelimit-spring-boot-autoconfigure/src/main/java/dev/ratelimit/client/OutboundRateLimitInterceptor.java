package dev.ratelimit.client;

import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestInterceptor;

/**
 * The bean that applies {@code ratelimit.clients} to a {@code RestClient} or {@code RestTemplate}
 * that is built by hand. Add it after other interceptors, so that it sees their headers. A request
 * is charged once, even on a client that is limited already.
 */
public interface OutboundRateLimitInterceptor extends ClientHttpRequestInterceptor {

  /**
   * Returns a factory that does the same as this interceptor. Use it for large uploads, since
   * Spring holds each request's body in memory for a client that has any interceptor.
   */
  ClientHttpRequestFactory wrap(ClientHttpRequestFactory factory);
}
