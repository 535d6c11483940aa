package dev.ratelimit;

/**
 * Charges a policy from code. Inject it; it is thread-safe.
 *
 * <p>A call blocks for at most {@code ratelimit.redis.timeout}. It never throws because Redis is
 * down: the policy's {@code on-store-failure} decides then.
 */
public interface RateLimiter {

  /** Charges 1 to {@code key} in the default tier. */
  default Decision tryAcquire(String policy, String key) {
    return tryAcquire(policy, key, 1);
  }

  /** Charges {@code cost} to {@code key} in the default tier. */
  default Decision tryAcquire(String policy, String key, long cost) {
    return tryAcquire(policy, new Caller(key, null), cost);
  }

  /** Charges 1 to {@code caller}. */
  default Decision tryAcquire(String policy, Caller caller) {
    return tryAcquire(policy, caller, 1);
  }

  /**
   * Charges {@code cost} to every limit that the policy has for the caller's tier, or to none.
   *
   * @param policy a name under {@code ratelimit.policies}, or {@code plan}
   * @param caller shares its count with the API key or resolved caller of the same id
   * @param cost zero always passes, and reports the allowance without spending any
   * @throws IllegalArgumentException if the policy is unknown or the cost is negative
   */
  Decision tryAcquire(String policy, Caller caller, long cost);
}
