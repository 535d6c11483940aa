package dev.ratelimit.limit;

/** Admits {@code capacity} requests at once. Each holds one permit, whatever its cost. */
public record Concurrency(long capacity) implements Limit {

  /** A permit that is not renewed for this long has lost its node, and is free again. */
  public static final long LEASE_MICROS = 20_000_000;

  /** Nobody knows when a permit comes back, so a refusal suggests this wait. */
  public static final long RETRY_MICROS = 1_000_000;

  @Override
  public String shape() {
    return "concurrent";
  }
}
