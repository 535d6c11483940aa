package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.SlidingLog;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.TokenBucket;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Shuts a key out for {@code duration}, once it has been refused {@code after} times {@code within}
 * a while.
 */
public record Ban(long after, Duration within, Duration duration) {

  /**
   * A ban is two ordinary counts: a log of refusals, and a bucket of one that is empty while it
   * lasts.
   */
  record Counters(Counter refusals, Counter shutOut) {

    /**
     * Logs a refusal. Returns the verdict of {@link #shutOut} if its subject is now banned, or
     * null.
     */
    @Nullable Verdict strike(Stores stores, Answer refusal) {
      Subject subject = refusal.charge().subject();
      List<Verdict> logged =
          stores.decide(List.of(new Check(refusals, subject, 1)), refusal.source());
      if (logged == null || logged.get(0).remaining() > 0) {
        return null;
      }
      List<Verdict> banned =
          stores.decide(List.of(new Check(shutOut, subject, 1)), refusal.source());
      return banned == null ? null : banned.get(0);
    }
  }

  Counters counters(String scope) {
    return new Counters(
        new Counter(scope + "|refusals", new SlidingLog(after, within.toMillis() * 1_000)),
        new Counter(scope + "|ban", new TokenBucket(1, duration.toMillis() * 1_000, 1)));
  }
}
