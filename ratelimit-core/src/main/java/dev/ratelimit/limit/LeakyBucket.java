package dev.ratelimit.limit;

/**
 * Passes {@code count} a period, evenly spaced, with up to {@code queue} waiting. It admits as a
 * token bucket does; what sets it apart is that a request waits until the use before it has
 * drained.
 */
public record LeakyBucket(long count, long periodMicros, long queue) implements Bucket {

  @Override
  public long capacity() {
    return queue + 1;
  }

  @Override
  public String shape() {
    return "leaky-bucket/" + periodMicros;
  }

  /**
   * Returns how long an admitted cost must wait for its slot, given when the bucket will be empty.
   */
  public long delayMicros(long cost, long resetMicros) {
    return Math.max(0, resetMicros - Quotient.of(cost, periodMicros, 0, count).roundedUp());
  }
}
