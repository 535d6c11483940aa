package dev.ratelimit.limit;

import java.time.Duration;

/** One limit, with the algorithm that enforces it. */
public sealed interface Limit permits Bucket, Window, SlidingLog, SlidingCounter, Concurrency {

  /** The largest count or capacity. With the next three, it keeps Lua's arithmetic exact. */
  long MAX_COUNT = 1_000_000_000_000L;

  /** Settling can take a count past its limit, but not past this. */
  long MAX_USED = 2 * MAX_COUNT;

  long MAX_PER_SECOND = 1_000_000_000L;

  Duration MAX_PERIOD = Duration.ofDays(366);

  /** Returns the whole allowance, which is also the largest cost that can fit. */
  long capacity();

  /** Returns false for a soft quota, where any cost fits. */
  default boolean canRefuse() {
    return true;
  }

  /**
   * Returns what must stay the same for a changed limit to keep its count. Part of the stored
   * format.
   */
  String shape();
}
