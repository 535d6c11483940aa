package dev.ratelimit.policy;

import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.store.Counter;
import java.time.Duration;

/**
 * Bans a key for {@code duration} once it has been refused {@code after} times in the period {@code
 * within}.
 */
public record BanRule(long after, Duration within, Duration duration) {

  /**
   * A ban is stored as two ordinary counts: a sliding log of refusals, and a one-token bucket that
   * is empty while the ban lasts.
   */
  public record Counters(Counter refusals, Counter banned) {}

  Counters counters(String scope) {
    return new Counters(
        new Counter(scope + "|refusals", new SlidingLog(after, within.toMillis() * 1_000)),
        Counter.ban(scope, duration.toMillis() * 1_000));
  }
}
