package dev.ratelimit;

import java.time.Duration;

/**
 * Charges a policy from code. Inject it; it is thread-safe.
 *
 * <p>A policy is named as under {@code ratelimit.policies}, or {@code plan}. A caller shares its
 * count with the API key or resolved caller of the same id; a plain key is a caller in the default
 * tier. An unknown policy or a negative cost is an {@link IllegalArgumentException}.
 *
 * <p>A call blocks while Redis answers, and under a leaky bucket until its slot. If it is
 * interrupted while it waits for a slot or a timeout, it is refused and the thread stays
 * interrupted. It never throws because Redis is down: the policy's {@code on-store-failure} decides
 * then.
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
   * Charges {@code cost} to every limit that the policy has for the caller's tier, or to none.
   * Under a concurrency limit it needs a free permit but holds none; {@link #acquire} does.
   */
  Decision tryAcquire(String policy, Caller caller, long cost);

  /**
   * As {@link #tryAcquire(String, Caller, long)}, but waits until the cost fits. If that is known
   * to take longer than the timeout, it is refused at once.
   */
  Decision tryAcquire(String policy, Caller caller, long cost, Duration timeout);

  /** Returns what a cost of 1 for {@code key} would be told now, without spending it. */
  default Decision peek(String policy, String key) {
    return peek(policy, new Caller(key, null));
  }

  /** Returns what a cost of 1 for {@code caller} would be told now, without spending it. */
  Decision peek(String policy, Caller caller);

  /** Charges 1 to {@code key}, and holds the policy's concurrency permits. */
  default Permit acquire(String policy, String key) {
    return acquire(policy, new Caller(key, null), 1);
  }

  /** Charges {@code cost}, holds the policy's concurrency permits, and lets the cost be settled. */
  Permit acquire(String policy, Caller caller, long cost);

  /** As {@link #acquire(String, Caller, long)}, but waits up to the timeout until the cost fits. */
  Permit acquire(String policy, Caller caller, long cost, Duration timeout);

  /**
   * Sets what the current web request costs a policy in all, as {@link Permit#settle} does. It does
   * nothing if the policy did not apply to the request.
   *
   * @throws IllegalStateException if this thread is not serving a request
   */
  void settleRequest(String policy, long cost);
}
