package dev.ratelimit.store.redis;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * One all-or-none request on its way to Redis, with a key for each check.
 *
 * @param deadlineMicros when its caller stops waiting, on this node's monotonic clock
 */
record Request(
    List<Check> checks,
    List<RedisKey> keys,
    long deadlineMicros,
    CompletableFuture<List<CheckResult>> answer) {
  /** Reads that clock. */
  static long nowMicros() {
    return System.nanoTime() / 1_000;
  }
}
