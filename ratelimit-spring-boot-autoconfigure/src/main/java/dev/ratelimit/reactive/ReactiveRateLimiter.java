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
 * {@link RateLimiter} for code that must not block, on the same counts. Inject it wherever Reactor
 * is present; it is thread-safe.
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

  /** Charges all limits or none. See {@link RateLimiter#tryAcquire(String, Caller, long)}. */
  Mono<Decision> tryAcquire(String policy, Caller caller, long cost);

  /**
   * Waits until the cost fits. See {@link RateLimiter#tryAcquire(String, Caller, long, Duration)}.
   */
  Mono<Decision> tryAcquire(String policy, Caller caller, long cost, Duration timeout);

  /** Gives what a cost of 1 for {@code key} would be told now, without spending it. */
  default Mono<Decision> peek(String policy, String key) {
    return peek(policy, new Caller(key, null));
  }

  /** Gives what a cost of 1 for {@code caller} would be told now, without spending it. */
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

  /** As {@link #withPermit}, for a stream. */
  <T> Flux<T> withPermitMany(
      String policy,
      Caller caller,
      long cost,
      Function<ReactivePermit, ? extends Publisher<T>> work);

  /**
   * Sets what the subscriber's WebFlux request costs a policy in all. Outside of one it fails with
   * an {@link IllegalStateException}. See {@link RateLimiter#settleRequest}.
   */
  Mono<Void> settleRequest(String policy, long cost);
}
