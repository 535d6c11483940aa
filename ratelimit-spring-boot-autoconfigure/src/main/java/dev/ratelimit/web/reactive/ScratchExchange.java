package dev.ratelimit.web.reactive;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import reactor.core.publisher.Flux;

/** A copy of an exchange, for running routing and CORS without changing the real one. */
final class ScratchExchange extends ServerWebExchangeDecorator {

  private final Map<String, Object> attributes;
  private final HttpHeaders responseHeaders = new HttpHeaders();
  private volatile boolean rejected;

  ScratchExchange(ServerWebExchange real) {
    super(real);
    this.attributes = new ConcurrentHashMap<>(real.getAttributes());
  }

  /** Returns whether CORS processing has allowed or rejected the origin. */
  boolean isCorsDecided() {
    return rejected || responseHeaders.getAccessControlAllowOrigin() != null;
  }

  @Override
  public Map<String, Object> getAttributes() {
    return attributes;
  }

  @Override
  public ServerHttpRequest getRequest() {
    return new ServerHttpRequestDecorator(super.getRequest()) {
      @Override
      public Flux<DataBuffer> getBody() {
        return Flux.empty();
      }
    };
  }

  @Override
  public ServerHttpResponse getResponse() {
    return new ServerHttpResponseDecorator(super.getResponse()) {
      @Override
      public HttpHeaders getHeaders() {
        return responseHeaders;
      }

      @Override
      public boolean setStatusCode(@Nullable HttpStatusCode status) {
        rejected = true;
        return true;
      }
    };
  }
}
