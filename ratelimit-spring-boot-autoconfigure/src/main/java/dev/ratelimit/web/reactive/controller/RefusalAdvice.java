package dev.ratelimit.web.reactive.controller;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.web.reactive.RefusalWriter;
import dev.ratelimit.web.response.RefusalHandlers;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Answers a refusal that a controller or a route throws, ahead of the application's advice. */
@ControllerAdvice
@Order(Ordered.HIGHEST_PRECEDENCE)
public final class RefusalAdvice implements RefusalHandlers.BuiltIn {

  private final RefusalWriter refusals;

  public RefusalAdvice(RefusalWriter refusals) {
    this.refusals = refusals;
  }

  @ExceptionHandler
  public Mono<Void> answer(RateLimitExceededException refusal, ServerWebExchange exchange) {
    return refusals.handle(exchange, refusal);
  }
}
