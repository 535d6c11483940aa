package dev.ratelimit.web.reactive;

import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.web.UsagePage;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Serves the usage path, once the limiter's filter has admitted the request. */
public record UsageWebFilter(ApplicationContext application, UsagePage page, ReactorBridge bridge)
    implements WebFilter, Ordered {

  /** After the application's own filters, so that those for CORS and authentication apply. */
  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    return Mono.deferContextual(
        context -> {
          ReactiveRequest current = ReactiveRequest.of(context);
          // Actuator's own server inherits the filter, but is not limited.
          return page.isAskedFor(current.view())
                  && application.equals(exchange.getApplicationContext())
              ? bridge
                  .decide(waiter -> page.read(current.requestContext()))
                  .flatMap(json -> write(exchange.getResponse(), json))
              : chain.filter(exchange);
        });
  }

  private static Mono<Void> write(ServerHttpResponse response, byte[] json) {
    response.getHeaders().setCacheControl("no-store");
    response.getHeaders().setContentType(MediaType.APPLICATION_JSON);
    return response.writeWith(Mono.just(response.bufferFactory().wrap(json)));
  }
}
