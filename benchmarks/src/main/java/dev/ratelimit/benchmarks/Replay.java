package dev.ratelimit.benchmarks;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.LimitParser;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.testing.FakeClock;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/** Plays traffic to the real algorithms, on a clock of its own. */
final class Replay {

  /**
   * What became of one request.
   *
   * @param second when it was refused, or reached the handler
   */
  record Outcome(double second, boolean admitted) {}

  private Replay() {}

  static List<Outcome> of(Algorithm algorithm, String limitText, double[] arrivalSeconds) {
    Limit limit = new LimitParser(algorithm, ZoneOffset.UTC).parse(limitText).list().get(0);
    FakeClock clock = new FakeClock();
    long start = clock.nowMicros();
    MemoryStore store = new MemoryStore(clock, 1);
    List<Check> request = List.of(new Check(new Counter("replay", limit), LimitKey.EVERYONE, 1));
    List<Outcome> outcomes = new ArrayList<>();
    for (double second : arrivalSeconds) {
      clock.advanceMicros(start + (long) (second * 1e6) - clock.nowMicros());
      CheckResult result = store.decideNow(request).get(0);
      long delay =
          result.fits() && limit instanceof LeakyBucket bucket
              ? bucket.delayMicros(1, result.resetMicros())
              : 0;
      outcomes.add(new Outcome(second + (double) delay / 1e6, result.fits()));
    }
    return outcomes;
  }

  static double[] admittedSeconds(List<Outcome> outcomes) {
    return outcomes.stream()
        .filter(Outcome::admitted)
        .mapToDouble(Outcome::second)
        .sorted()
        .toArray();
  }

  /** Returns the most requests that any stretch of a minute holds. */
  static int busiestMinute(double[] seconds) {
    int most = 0;
    int first = 0;
    for (int last = 0; last < seconds.length; last++) {
      // Less half a microsecond, for the rounding of doubles.
      while (seconds[last] - seconds[first] >= 60 - 5e-7) {
        first++;
      }
      most = Math.max(most, last - first + 1);
    }
    return most;
  }
}
