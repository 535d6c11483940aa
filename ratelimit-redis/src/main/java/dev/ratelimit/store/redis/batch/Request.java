package dev.ratelimit.store.redis.batch;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.StoreCall;
import dev.ratelimit.store.redis.connection.MonotonicClock;
import dev.ratelimit.store.redis.keys.RedisKey;
import java.util.List;

/**
 * One all-or-none request on its way to Redis, with a key for each check.
 *
 * @param deadlineMicros when its caller stops waiting, on the {@link MonotonicClock}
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
}
