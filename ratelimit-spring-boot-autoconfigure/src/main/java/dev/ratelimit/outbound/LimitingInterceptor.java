package dev.ratelimit.outbound;

import dev.ratelimit.OutboundRateLimitException;
import dev.ratelimit.client.OutboundRateLimitInterceptor;
import dev.ratelimit.engine.outbound.OutboundCall;
import dev.ratelimit.engine.outbound.OutboundClient;
import dev.ratelimit.runtime.BlockingWaiter;
import dev.ratelimit.support.Futures;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.AbstractClientHttpRequestFactoryWrapper;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;

/** Limits the calls of {@code RestClient} and {@code RestTemplate}, on the caller's thread. */
public final class LimitingInterceptor implements OutboundRateLimitInterceptor {

  /** Sends a request once. */
  @FunctionalInterface
  interface Attempt {
    ClientHttpResponse send() throws IOException;
  }

  private final OutboundClients clients;

  public LimitingInterceptor(OutboundClients clients) {
    this.clients = clients;
  }

  @Override
  public ClientHttpResponse intercept(
      HttpRequest request, byte[] body, ClientHttpRequestExecution execution) throws IOException {
    return execute(request, true, () -> execution.execute(request, body));
  }

  @Override
  public ClientHttpRequestFactory wrap(ClientHttpRequestFactory factory) {
    return isLimited(factory) ? factory : new LimitedFactory(factory);
  }

  static boolean isLimited(ClientHttpRequestFactory factory) {
    return factory instanceof LimitedFactory
        || (factory instanceof AbstractClientHttpRequestFactoryWrapper wrapper
            && isLimited(wrapper.getDelegate()));
  }

  ClientHttpResponse execute(HttpRequest request, boolean replayable, Attempt attempt)
      throws IOException {
    OutboundClient client = clients.find(request.getMethod(), request.getURI());
    if (client == null || request.getAttributes().put(OutboundClients.CHARGED, true) != null) {
      return attempt.send();
    }
    try {
      return send(
          clients.call(client, request.getHeaders()), request.getMethod(), replayable, attempt);
    } finally {
      // An outer interceptor may send the request again, which is a further call.
      request.getAttributes().remove(OutboundClients.CHARGED);
    }
  }

  /** Waits for the slot of a request whose response cannot be seen. */
  void pace(HttpRequest request) throws InterruptedIOException {
    OutboundClient client = clients.find(request.getMethod(), request.getURI());
    if (client != null) {
      OutboundCall call = clients.call(client, request.getHeaders());
      admit(call);
      request.getAttributes().put(OutboundClients.CHARGED, true);
      var unused = call.release();
    }
  }

  private ClientHttpResponse send(
      OutboundCall call, HttpMethod method, boolean replayable, Attempt attempt)
      throws IOException {
    while (true) {
      admit(call);
      ClientHttpResponse response = null;
      boolean handedOver = false;
      try {
        response = attempt.send();
        int status = response.getStatusCode().value();
        boolean again =
            Futures.await(call.answered(status, OutboundClients.read(response.getHeaders())));
        if (!again || !replayable) {
          boolean empty = OutboundClients.hasNoBody(method, status, response.getHeaders());
          handedOver = true;
          return call.holdPermitForBody(status, empty)
              ? new PermitResponse(response, call)
              : response;
        }
      } finally {
        if (!handedOver) {
          var unused = call.release();
          if (response != null) {
            response.close();
          }
        }
      }
    }
  }

  private void admit(OutboundCall call) throws InterruptedIOException {
    BlockingWaiter waiter = clients.blockingWaiter();
    try {
      waiter.await(call.admit(waiter));
    } catch (OutboundRateLimitException e) {
      if (!waiter.isCancelled()) {
        throw e;
      }
    }
    if (waiter.isCancelled()) {
      var unused = call.release();
      throw new InterruptedIOException("Interrupted while waiting for the client's rate limit");
    }
    call.sending();
  }

  /** Passes requests that match no client straight to the factory that it wraps. */
  private final class LimitedFactory extends AbstractClientHttpRequestFactoryWrapper {

    LimitedFactory(ClientHttpRequestFactory factory) {
      super(factory);
    }

    @Override
    protected ClientHttpRequest createRequest(
        URI url, HttpMethod method, ClientHttpRequestFactory factory) throws IOException {
      return clients.find(method, url) == null
          ? factory.createRequest(url, method)
          : new LimitedRequest(url, method, factory, LimitingInterceptor.this);
    }
  }
}
