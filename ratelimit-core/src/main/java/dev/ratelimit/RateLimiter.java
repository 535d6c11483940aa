package dev.ratelimit;

import java.time.Duration;

/**
 * Applies a policy's limits from application code. Inject it as a bean; it is thread-safe.
 *
 * <p>A {@code policy} is a name under {@code ratelimit.policies}, or {@code plan} for the built-in
 * policy. A {@link Caller} shares its counts with web requests whose caller has the same id. A
 * plain {@code key} is treated as the id of a caller in the default tier. An unknown policy or a
 * negative cost causes an {@link IllegalArgumentException}.
 *
 * <p>A call blocks until Redis answers. Under a leaky bucket it also blocks until the request's
 * turn. If the thread is interrupted while it waits for its turn or for allowance, the request is
 * refused and the interrupt flag stays set.
 *
 * <p>No method throws because Redis is down. The policy's {@code on-store-failure} setting then
 * decides.
 */
public interface RateLimiter {

  /** Charges 1 to {@code key}. */
  default Decision tryAcquire(String policy, String key) {
    return tryAcquire(policy, key, 1);
  }

  /** Charges {@code cost} to {@code key}. */
  default Decision tryAcquire(String policy, String key, long cost) {
    return tryAcquire(policy, new Caller(key, null), cost);
  }

  /** Charges 1 to {@code caller}. */
  default Decision tryAcquire(String policy, Caller caller) {
    return tryAcquire(policy, caller, 1);
  }

  /**
   * Charges {@code cost} to all limits that the policy has for the caller's tier. If any limit
   * refuses, nothing is charged.
   *
   * <p>Under a concurrency limit, the call needs a free permit but does not hold it. Use {@link
   * #acquire} to hold one.
   */
  Decision tryAcquire(String policy, Caller caller, long cost);

  /**
   * Same as {@link #tryAcquire(String, Caller, long)}, but waits up to the timeout for enough
   * allowance. If the wait is known to exceed the timeout, the request is refused at once.
   */
  Decision tryAcquire(String policy, Caller caller, long cost, Duration timeout);

  /** Returns the decision that {@code key} would get now for a cost of 1. Nothing is charged. */
  default Decision peek(String policy, String key) {
    return peek(policy, new Caller(key, null));
  }

  /** Returns the decision that {@code caller} would get now for a cost of 1. Nothing is charged. */
  Decision peek(String policy, Caller caller);

  /**
   * Charges 1 to {@code key}, and holds the policy's concurrency permits until the result is
   * closed.
   */
  default Permit acquire(String policy, String key) {
    return acquire(policy, new Caller(key, null), 1);
  }

  /**
   * Charges {@code cost}, and holds the policy's concurrency permits until the result is closed.
   * Use {@link Permit#settle} to correct the cost later.
   */
  Permit acquire(String policy, Caller caller, long cost);

  /**
   * Same as {@link #acquire(String, Caller, long)}, but waits up to the timeout for enough
   * allowance.
   */
  Permit acquire(String policy, Caller caller, long cost, Duration timeout);

  /**
   * Replaces the current web request's cost under a policy with the true total, as {@link
   * Permit#settle} does. It does nothing if the policy did not apply to the request.
   *
   * @throws IllegalStateException if this thread is not serving a request
   */
  void settleRequest(String policy, long cost);
}
