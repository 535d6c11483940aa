package dev.ratelimit.limit;

/** Admits {@code capacity} requests at once. Each holds one permit, whatever its cost. */
public record Concurrency(long capacity) implements Limit {

  /** A permit that is not renewed for this long is freed, because its node has probably stopped. */
  public static final long LEASE_MICROS = 20_000_000;

  /** The wait that a refusal suggests, since it is not known when a permit will be released. */
  public static final long RETRY_MICROS = 1_000_000;

  @Override
  public String shape() {
    return "concurrent";
  }
}
