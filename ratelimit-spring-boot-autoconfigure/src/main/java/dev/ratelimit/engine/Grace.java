package dev.ratelimit.engine;

/**
 * The little time that one request has left for the store once it has waited out a timeout, so that
 * it does not wait out another for each silent shard.
 */
final class Grace {
  static final int PARTS_OF_A_TIMEOUT = 5;

  private boolean begun;
  private long startNanos;

  void begin() {
    begun = true;
    startNanos = System.nanoTime();
  }

  boolean hasBegun() {
    return begun;
  }

  long startNanos() {
    return startNanos;
  }
}
