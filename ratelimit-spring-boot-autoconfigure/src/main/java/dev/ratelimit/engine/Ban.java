package dev.ratelimit.engine;

import dev.ratelimit.store.Counter;
import dev.ratelimit.store.SlidingLog;
import dev.ratelimit.store.TokenBucket;
import java.time.Duration;

/**
 * Shuts a key out for {@code duration}, once it has been refused {@code after} times {@code within}
 * a while.
 */
public record Ban(long after, Duration within, Duration duration) {

  /**
   * A ban is two ordinary counts: a log of refusals, and a bucket of one that is empty while it
   * lasts.
   */
  record Counters(Counter refusals, Counter shutOut) {}

  Counters counters(String scope) {
    return new Counters(
        new Counter(scope + "|refusals", new SlidingLog(after, within.toMillis() * 1_000)),
        new Counter(scope + "|ban", new TokenBucket(1, duration.toMillis() * 1_000, 1)));
  }
}
