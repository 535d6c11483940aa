package dev.ratelimit.engine;

/**
 * The little time that one request has left for the store once it has waited out a timeout, so that
 * it does not wait out another for each silent shard.
 */
final class Grace {
  static final int PARTS_OF_A_TIMEOUT = 5;

  private boolean begun;
  private long startNanos;
  private long overrunNanos;

  /** Takes the moment at which the timeout would have ended if the node had not stalled. */
  void begin(long dueNanos) {
    begun = true;
    startNanos = System.nanoTime();
    overrunNanos = Math.max(0, startNanos - dueNanos);
  }

  boolean hasBegun() {
    return begun;
  }

  long startNanos() {
    return startNanos;
  }

  long overrunNanos() {
    return overrunNanos;
  }
}
