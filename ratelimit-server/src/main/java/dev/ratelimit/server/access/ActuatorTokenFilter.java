package dev.ratelimit.server.access;

import static java.util.Objects.requireNonNullElse;

import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Guards the management port. The main port runs no web filters, so it is not affected. */
record ActuatorTokenFilter(Token token) implements WebFilter {

  private static final String BEARER = "Bearer ";

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    String sent =
        requireNonNullElse(
            exchange.getRequest().getHeaders().getFirst(HttpHeaders.AUTHORIZATION), "");
    if (StringUtils.startsWithIgnoreCase(sent, BEARER)
        && token.matches(sent.substring(BEARER.length()))) {
      return chain.filter(exchange);
    }
    exchange.getResponse().setStatusCode(HttpStatus.UNAUTHORIZED);
    exchange.getResponse().getHeaders().set(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
    return exchange.getResponse().setComplete();
  }
}
