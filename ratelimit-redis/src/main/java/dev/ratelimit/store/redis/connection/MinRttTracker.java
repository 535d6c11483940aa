package dev.ratelimit.store.redis.connection;

/**
 * Estimates the network round trip to a server. It takes the minimum over about half a minute,
 * because any single call may also have waited for a CPU. A data race only loses a sample.
 */
public final class MinRttTracker {
  private static final long FAR_MICROS = 400;
  private static final long INTERVAL_MICROS = 15_000_000;

  private volatile long shortest = Long.MAX_VALUE;
  private volatile long shortestBefore = Long.MAX_VALUE;
  private volatile long intervalEndMicros = MonotonicClock.nowMicros();

  public void add(long sentMicros, long endedMicros) {
    long took = endedMicros - sentMicros;
    if (endedMicros > intervalEndMicros) {
      intervalEndMicros = endedMicros + INTERVAL_MICROS;
      shortestBefore = shortest;
      shortest = took;
    } else if (took < shortest) {
      shortest = took;
    }
  }

  /** Returns whether the round trip is so long that no call should wait for another's reply. */
  public boolean isFar() {
    return micros() >= FAR_MICROS;
  }

  /** Returns 0 before the first call has ended. */
  public long micros() {
    long known = Math.min(shortest, shortestBefore);
    return known == Long.MAX_VALUE ? 0 : known;
  }
}
