package dev.ratelimit;

import java.time.Duration;

/**
 * The result of checking one request. If several limits apply, the figures describe the one that is
 * closest to refusing the request.
 *
 * @param outcome whether the request may go ahead, and if not, why
 * @param policy the name of the policy that holds that limit
 * @param limit the limit's allowance, such as 100 for {@code 100/min}, or {@link #UNCOUNTED}
 * @param remaining what is left of the allowance, or {@link #UNCOUNTED}
 * @param retryAfter how long until the same request would be allowed. It is zero for an allowed
 *     request, and {@link #NEVER} if waiting does not help.
 * @param resetAfter how long until the full allowance is available again
 */
public record Decision(
    Outcome outcome,
    String policy,
    long limit,
    long remaining,
    Duration retryAfter,
    Duration resetAfter) {

  /**
   * The value of {@link #limit()} and {@link #remaining()} when the request was not counted, for
   * example in an unlimited tier.
   */
  public static final long UNCOUNTED = Long.MAX_VALUE;

  /**
   * The value of {@link #retryAfter()} when the cost exceeds the allowance or the caller is
   * blocked.
   */
  public static final Duration NEVER = Duration.ofNanos(Long.MAX_VALUE);

  /** Whether a request may go ahead, and if not, why. */
  public enum Outcome {
    /** The request may go ahead. */
    ALLOWED,
    /**
     * A limit does not admit the request now, usually because too little allowance is left. The
     * caller can try again later.
     */
    LIMITED,
    /** The cost exceeds the full allowance, so waiting does not help. */
    NEVER_FITS,
    /** The caller was refused too often, and is temporarily banned. */
    BANNED,
    /** The caller is listed in {@code ratelimit.blocked}, or their limits are {@code blocked}. */
    BLOCKED,
    /**
     * No decision could be made: Redis is down under {@code on-store-failure: deny}, or this node
     * is overloaded or stopping.
     */
    STORE_UNAVAILABLE
  }

  /** Returns a decision that allows a request without counting it. */
  public static Decision uncounted(String policy) {
    return new Decision(
        Outcome.ALLOWED, policy, UNCOUNTED, UNCOUNTED, Duration.ZERO, Duration.ZERO);
  }

  /** Returns whether the request may go ahead. A refused request is not charged. */
  public boolean allowed() {
    return outcome == Outcome.ALLOWED;
  }
}
