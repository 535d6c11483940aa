package dev.ratelimit.store.redis.connection;

/** The clock for deadlines and round trips. Unlike wall time, it never steps back. */
public final class MonotonicClock {

  private MonotonicClock() {}

  public static long nowMicros() {
    return System.nanoTime() / 1_000;
  }
}
