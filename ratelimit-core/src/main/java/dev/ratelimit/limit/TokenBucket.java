package dev.ratelimit.limit;

/** Refills {@code count} tokens evenly over each period, and holds {@code capacity}. */
public record TokenBucket(long count, long periodMicros, long capacity) implements Bucket {

  @Override
  public String shape() {
    return "token-bucket/" + periodMicros;
  }
}
