package dev.ratelimit.reactive;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import java.time.Duration;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The non-blocking form of {@link RateLimiter}. The two share their counts. This bean is
 * thread-safe, and exists in any application that has Reactor.
 *
 * <p>Nothing is charged until a result is subscribed to, and each subscription is charged. An
 * unknown policy or a negative cost fails the result with an {@link IllegalArgumentException}.
 */
public interface ReactiveRateLimiter {

  /** Charges 1 to {@code key}. */
  default Mono<Decision> tryAcquire(String policy, String key) {
    return tryAcquire(policy, key, 1);
  }

  /** Charges {@code cost} to {@code key}. */
  default Mono<Decision> tryAcquire(String policy, String key, long cost) {
    return tryAcquire(policy, new Caller(key, null), cost);
  }

  /** Charges 1 to {@code caller}. */
  default Mono<Decision> tryAcquire(String policy, Caller caller) {
    return tryAcquire(policy, caller, 1);
  }

  /**
   * Charges {@code cost} to all of the policy's limits, or to none if any refuses it. See {@link
   * RateLimiter#tryAcquire(String, Caller, long)}.
   */
  Mono<Decision> tryAcquire(String policy, Caller caller, long cost);

  /**
   * Charges {@code cost}, waiting up to {@code timeout} for it to fit. See {@link
   * RateLimiter#tryAcquire(String, Caller, long, Duration)}.
   */
  Mono<Decision> tryAcquire(String policy, Caller caller, long cost, Duration timeout);

  /** Returns the decision that a cost of 1 for {@code key} would get now, without charging it. */
  default Mono<Decision> peek(String policy, String key) {
    return peek(policy, new Caller(key, null));
  }

  /**
   * Returns the decision that a cost of 1 for {@code caller} would get now, without charging it.
   */
  Mono<Decision> peek(String policy, Caller caller);

  /**
   * Charges {@code cost}, and holds the policy's concurrency permits until the work completes,
   * fails or is cancelled. A refusal fails the result with {@link RateLimitExceededException}, and
   * the work is not started.
   */
  default <T> Mono<T> withPermit(
      String policy, Caller caller, long cost, Function<ReactivePermit, Mono<T>> work) {
    return withPermitMany(policy, caller, cost, work).singleOrEmpty();
  }

  /** Does the same as {@link #withPermit}, for work that emits many values. */
  <T> Flux<T> withPermitMany(
      String policy,
      Caller caller,
      long cost,
      Function<ReactivePermit, ? extends Publisher<T>> work);

  /**
   * Replaces what the subscriber's WebFlux request was charged under a policy with the true total
   * cost. Outside of a request, the result fails with an {@link IllegalStateException}. See {@link
   * RateLimiter#settleRequest}.
   */
  Mono<Void> settleRequest(String policy, long cost);
}
