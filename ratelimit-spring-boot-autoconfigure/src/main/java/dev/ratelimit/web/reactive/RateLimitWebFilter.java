package dev.ratelimit.web.reactive;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.reactor.Offload;
import dev.ratelimit.web.Exchange;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Enforces the policies that have paths. There are two, around Spring Security. */
public record RateLimitWebFilter(
    ApplicationContext application, Offload offload, RefusalWriter refusals, boolean beforeSecurity)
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
          Visit visit = Visit.of(context);
          visit.view().update(exchange, context);
          if (isOnManagementPort(exchange) || !visit.requester().arriveAt(beforeSecurity)) {
            return chain.filter(exchange);
          }
          return offload
              .<Mono<Void>>call(() -> decide(exchange, chain, context))
              .flatMap(next -> next);
        });
  }

  /** Blocks, and returns how the request goes on. */
  private Mono<Void> decide(ServerWebExchange exchange, WebFilterChain chain, ContextView context) {
    Exchange request = Visit.of(context).requester();
    Decision refusal = beforeSecurity ? request.admitAttempt() : request.admit();
    return refusal == null
        ? Mono.defer(() -> chain.filter(exchange))
        : refusals.prepare(exchange, context, new RateLimitExceededException(refusal));
  }

  /** Actuator's own server is a child context, which inherits the application's filters. */
  private boolean isOnManagementPort(ServerWebExchange exchange) {
    ApplicationContext serving = exchange.getApplicationContext();
    return serving != null && application.equals(serving.getParent());
  }
}
