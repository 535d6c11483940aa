package dev.ratelimit.limit;

import java.time.Duration;

/** One limit, with the algorithm that enforces it. */
public sealed interface Limit permits Bucket, Window, SlidingLog, SlidingCounter, Concurrency {

  /** The largest count or capacity. This bound and the next three keep Lua's arithmetic exact. */
  long MAX_COUNT = 1_000_000_000_000L;

  /** Settling can take a count past its limit, but not past this. */
  long MAX_USED = 2 * MAX_COUNT;

  long MAX_PER_SECOND = 1_000_000_000L;

  Duration MAX_PERIOD = Duration.ofDays(366);

  /** Returns the allowance, which is also the largest cost that can be allowed. */
  long capacity();

  /** Returns false for a soft quota, where any cost fits. */
  default boolean canRefuse() {
    return true;
  }

  /**
   * Returns the limit's algorithm and period. A changed limit keeps its count as long as this stays
   * the same. Part of the stored format.
   */
  String shape();
}
