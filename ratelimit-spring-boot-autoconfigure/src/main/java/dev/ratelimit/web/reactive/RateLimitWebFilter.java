package dev.ratelimit.web.reactive;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.request.RequestAccount;
import dev.ratelimit.threads.ReactorBridge;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Enforces the policies that have paths. There are two, around Spring Security. */
public record RateLimitWebFilter(
    ApplicationContext application,
    ReactorBridge bridge,
    RefusalWriter refusals,
    boolean beforeSecurity)
    implements WebFilter, Ordered {

  /** Spring Security's filter is at -100. As for servlets, there is room for one more after it. */
  @Override
  public int getOrder() {
    return beforeSecurity ? -101 : -90;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    return Mono.deferContextual(
        context -> {
          ReactiveRequest current = ReactiveRequest.of(context);
          current.view().update(exchange, context);
          if (isOnManagementPort(exchange) || !current.requestContext().arriveAt(beforeSecurity)) {
            return proceed(exchange, current, chain);
          }
          return bridge
              .decide(waiter -> current.requestContext().admit(beforeSecurity, waiter))
              .flatMap(
                  refusal -> {
                    if (refusal.isPresent()) {
                      return refusals.handle(
                          exchange, new RateLimitExceededException(refusal.get()));
                    }
                    current.requestContext().reportUsage();
                    return proceed(exchange, current, chain);
                  });
        });
  }

  private Mono<Void> proceed(
      ServerWebExchange exchange, ReactiveRequest current, WebFilterChain chain) {
    RequestAccount account = current.account();
    if (beforeSecurity) {
      return chain.filter(exchange);
    } else if (!account.holdsPermits() && !current.view().mayHaveHandlerRules()) {
      return chain.filter(exchange).doOnError(current.requestContext()::noteFailure);
    }
    Mono<Void> release =
        Mono.defer(
            () ->
                account.holdsPermits()
                    ? bridge.decide(waiter -> account.releasePermits())
                    : Mono.empty());
    ServerHttpResponse response = exchange.getResponse();
    return chain
        .filter(exchange.mutate().response(new ReleasingResponse(response, release)).build())
        .doOnError(current.requestContext()::noteFailure)
        // A response without a body is sent next. A WebSocket keeps its permits.
        .then(Mono.defer(() -> asksForWebSocket(exchange.getRequest()) ? Mono.empty() : release));
  }

  private static boolean asksForWebSocket(ServerHttpRequest request) {
    return "websocket".equalsIgnoreCase(request.getHeaders().getUpgrade())
        || request.getMethod().matches("CONNECT");
  }

  /** Actuator's own server is a child context, which inherits the application's filters. */
  private boolean isOnManagementPort(ServerWebExchange exchange) {
    ApplicationContext serving = exchange.getApplicationContext();
    return serving != null && application.equals(serving.getParent());
  }
}
