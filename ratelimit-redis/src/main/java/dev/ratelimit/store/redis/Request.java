package dev.ratelimit.store.redis;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.StoreCall;
import java.util.List;

/**
 * One all-or-none request on its way to Redis, with a key for each check.
 *
 * @param deadlineMicros when its caller stops waiting, on this node's monotonic clock
 */
record Request(List<Check> checks, List<RedisKey> keys, long deadlineMicros, StoreCall answer) {
  /**
   * Returns whether nobody waits for it any more. If so, it counts as dropped, and must not be
   * sent.
   */
  boolean dropIfAbandoned() {
    boolean abandoned = answer.isDone();
    if (abandoned) {
      answer.dropped();
    }
    return abandoned;
  }

  /** Reads that clock. */
  static long nowMicros() {
    return System.nanoTime() / 1_000;
  }
}
