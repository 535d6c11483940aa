package dev.ratelimit.limit;

/**
 * A parsed count and period, from which a limit is built. Error messages say how to fix the input.
 */
record Rate(long count, long periodMicros) {

  /** Kept small, because each waiting request may hold a thread. */
  private static final long LARGEST_DEFAULT_QUEUE = 100;

  private static final long MINUTE_MICROS = 60_000_000;
  private static final long LONGEST_QUEUE_MICROS = 60 * MINUTE_MICROS;

  Rate {
    if (count > Limit.MAX_PER_SECOND / 1_000_000 * periodMicros) {
      throw new IllegalArgumentException("The highest rate is " + Limit.MAX_PER_SECOND + "/s.");
    }
  }

  Limit under(Algorithm algorithm) {
    return switch (algorithm) {
      case TOKEN_BUCKET -> withBurst(count);
      case LEAKY_BUCKET ->
          withQueue(Math.min(Math.min(count, LARGEST_DEFAULT_QUEUE), countIn(MINUTE_MICROS)));
      case FIXED_WINDOW -> new FixedWindow(count, periodMicros);
      case SLIDING_WINDOW_LOG -> logged();
      case SLIDING_WINDOW_COUNTER -> new SlidingCounter(count, periodMicros);
    };
  }

  Limit withBurst(long burst) {
    if (burst > countIn(Bucket.MAX_DRAIN_MICROS)) {
      throw new IllegalArgumentException("This burst takes over ten years to refill. Lower it.");
    }
    return new TokenBucket(count, periodMicros, burst);
  }

  Limit withQueue(long queue) {
    if (queue > countIn(LONGEST_QUEUE_MICROS)) {
      throw new IllegalArgumentException(
          "The last request in this queue would wait over an hour. Use a queue of at most "
              + countIn(LONGEST_QUEUE_MICROS)
              + ".");
    }
    return new LeakyBucket(count, periodMicros, queue);
  }

  private Limit logged() {
    if (count > SlidingLog.MAX_CAPACITY) {
      throw new IllegalArgumentException(
          "sliding-window-log takes a count of at most "
              + SlidingLog.MAX_CAPACITY
              + ". Use sliding-window-counter, or a shorter period.");
    }
    return new SlidingLog(count, periodMicros);
  }

  private long countIn(long micros) {
    return Quotient.of(micros, count, 0, periodMicros).whole();
  }
}
