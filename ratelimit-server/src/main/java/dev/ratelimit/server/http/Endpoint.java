package dev.ratelimit.server.http;

import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.publisher.Mono;

/** One of the HTTP interfaces. */
@FunctionalInterface
public interface Endpoint {

  Mono<Response> respondTo(ServerHttpRequest request);
}
