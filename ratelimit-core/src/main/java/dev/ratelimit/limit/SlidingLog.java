package dev.ratelimit.limit;

/** Admits {@code capacity} in any stretch of one period, by logging each request. */
public record SlidingLog(long capacity, long periodMicros) implements Limit {

  /** Bounds a caller's memory, and the entries that a refund rewrites. */
  public static final int MAX_CAPACITY = 10_000;

  @Override
  public String shape() {
    return "sliding-window-log/" + periodMicros;
  }
}
