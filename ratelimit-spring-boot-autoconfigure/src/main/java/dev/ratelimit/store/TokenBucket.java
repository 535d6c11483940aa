package dev.ratelimit.store;

import java.time.Duration;

/** Refills {@code count} tokens evenly over each period, and holds {@code capacity}. */
public record TokenBucket(long count, long periodMicros, long capacity) implements Limit {

  /** The longest that an empty bucket may take to fill. */
  public static final Duration MAX_FILL_TIME = Duration.ofDays(3660);

  @Override
  public String shape() {
    return "token-bucket/" + periodMicros;
  }
}
