package dev.ratelimit.docs;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import java.util.Optional;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import reactor.core.publisher.Mono;

/** The Java examples of the docs that no test has already. {@link DocsTest} compares them. */
@SuppressWarnings("unused")
abstract class Examples {

  record Tenant(String id, String plan) {}

  interface Customers {
    Optional<Tenant> findByApiKey(String key);
  }

  interface Model {
    Answer complete(String prompt);
  }

  record Answer(long tokens) {}

  RateLimiter rateLimiter;

  // README.md

  @RateLimited(cost = 10)
  @RateLimited(value = "3/hour", key = "#email.strip().toLowerCase()")
  void readme(String email) {
    Decision decision = rateLimiter.tryAcquire("plan", new Caller("acme", "pro"), 5);
  }

  // callers.md

  @Bean
  ApiKeyResolver apiKeys(Customers customers) {
    return key -> customers.findByApiKey(key).map(c -> new Caller(c.id(), c.plan()));
  }

  @Bean
  CallerResolver callers() {
    return request ->
        request.attribute("tenant") instanceof Tenant tenant
            ? Optional.of(new Caller(tenant.id(), tenant.plan()))
            : Optional.empty();
  }

  // code.md

  void tryAcquire() {
    Decision decision = rateLimiter.tryAcquire("reports", "acme");
    Decision costly = rateLimiter.tryAcquire("reports", new Caller("acme", "pro"), 5);
    if (!costly.allowed()) {
      throw new RateLimitExceededException(costly);
    }
  }

  void settle(Caller caller, long estimate, Model model, String prompt) {
    try (Permit permit = rateLimiter.acquire("model-tokens", caller, estimate)) {
      if (permit.allowed()) {
        permit.settle(model.complete(prompt).tokens());
      }
    }
  }

  // redis.md

  @Bean(defaultCandidate = false)
  LettuceConnectionFactory rateLimitRedisConnectionFactory() {
    return new LettuceConnectionFactory("limits.internal", 6379);
  }

  // responses.md

  @Bean
  RejectionHandler rejections() {
    return (decision, request) ->
        new RejectionHandler.Body("text/plain", "Upgrade to Pro for more.");
  }

  // webflux.md

  interface ReactiveModel {
    Mono<Answer> complete(String prompt);
  }

  void reactive(
      ReactiveRateLimiter limiter,
      Caller caller,
      long estimate,
      ReactiveModel model,
      String prompt) {
    Mono<Decision> decision = limiter.tryAcquire("reports", new Caller("acme", "pro"), 5);
    Mono<Answer> answer =
        limiter.withPermit(
            "model-tokens",
            caller,
            estimate,
            permit -> model.complete(prompt).delayUntil(done -> permit.settle(done.tokens())));
  }
}
