package dev.ratelimit.server.http;

import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.publisher.Mono;

/** For nginx, which takes only 401 and 403 as refusals. The real status goes in a header. */
record AuthRequestEndpoint(Endpoint forwardAuth) implements Endpoint {

  @Override
  public Mono<Response> respondTo(ServerHttpRequest request) {
    return forwardAuth.respondTo(request).map(AuthRequestEndpoint::forNginx);
  }

  /** Drops the body. nginx does not read it, and could otherwise not reuse the connection. */
  private static Response forNginx(Response response) {
    return response.status() == HttpStatus.OK || response.equals(ForwardAuthEndpoint.NO_TARGET)
        ? response
        : new Response(HttpStatus.FORBIDDEN, response.headers(), null)
            .withHeader("X-RateLimit-Status", Integer.toString(response.status().value()));
  }
}
