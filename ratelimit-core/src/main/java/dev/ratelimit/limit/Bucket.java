package dev.ratelimit.limit;

/** A limit whose use drains evenly, at {@link #count} a period. */
public sealed interface Bucket extends Limit permits TokenBucket, LeakyBucket {

  /** The longest that any use may take to drain: ten years. */
  long MAX_DRAIN_MICROS = 3_660 * 86_400_000_000L;

  long count();

  long periodMicros();
}
