package dev.ratelimit.store;

import dev.ratelimit.limit.LeakyBucket;

/**
 * A cost against one count.
 *
 * @param token depends on the action and the limit, and is at most 2^53. For an adjustment, it is
 *     the charge's {@link CheckResult#receipt}. Otherwise, for {@link Concurrency} it is the id of
 *     the permit to hold, or 0 to hold none. For a {@link LeakyBucket} it is the longest acceptable
 *     delay.
 */
public record Check(Counter counter, LimitKey limitKey, Action action, long cost, long token) {

  /** What to do with the cost. */
  public enum Action {
    /** Spend it, if the whole request fits. Zero always fits. */
    SPEND,
    /** As {@link #SPEND}, but spend nothing. */
    PEEK,
    /**
     * Correct an earlier charge, which is never refused. For {@link Concurrency}, a positive cost
     * renews the permit and a negative one releases it. A quota corrects the period that contains
     * the receipt, or the current period if the token is 0.
     */
    ADJUST,
    /**
     * Read a quota's last closed period, at a cost of 0. The result shows that period's use, its
     * end as the receipt, and the present period's length as the time to reset. It may share a
     * request with a peek at the same count.
     */
    READ_CLOSED
  }

  public static Check readingClosed(Counter quota, LimitKey limitKey) {
    return new Check(quota, limitKey, Action.READ_CLOSED, 0, 0);
  }

  /** Spends a cost, holding no permit and accepting any delay. */
  public Check(Counter counter, LimitKey limitKey, long cost) {
    this(
        counter,
        limitKey,
        Action.SPEND,
        cost,
        counter.limit() instanceof LeakyBucket ? CheckResult.NEVER : 0);
  }
}
