package dev.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.limit.BillingAnchor;
import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.limit.Window;
import dev.ratelimit.store.Check.Action;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Parse;
import dev.ratelimit.testing.RedisServer;
import java.time.LocalTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Laws that hold for every algorithm, on seeded random timelines. */
public class TimelineTest {

  private static final long[] PERIODS_MILLIS = {1, 7, 1_000, 60_000, 86_400_000, 31_622_400_000L};
  private static final long[] COUNTS = {
    1, 3, 7, 100, 2_000, 999_983, 1_000_000_000, 999_999_999_989L
  };

  enum Kind {
    TOKEN_BUCKET,
    LEAKY_BUCKET,
    FIXED_WINDOW,
    QUOTA,
    LOG,
    COUNTER,
    CONCURRENCY
  }

  private record Admitted(long micros, long cost) {}

  private final FakeClock clock = new FakeClock();
  private final MemoryStore java = new MemoryStore(clock, 100);

  static Stream<Arguments> kinds() {
    return Arrays.stream(Kind.values())
        .flatMap(kind -> LongStream.range(0, 12).mapToObj(seed -> Arguments.of(kind, seed)));
  }

  static Stream<Arguments> rates() {
    return kinds().filter(arguments -> arguments.get()[0] != Kind.CONCURRENCY);
  }

  /** With a second limit of any kind, limit changes, refunds, raises, peeks and clock steps. */
  protected RedisConnectionFactory connectionFactory() {
    return RedisServer.shared().connectionFactory();
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void luaAndJavaDecideAlike(Kind kind, long seed) {
    Random random = random(kind, seed);
    Kind[] kinds = {kind, Kind.values()[random.nextInt(Kind.values().length)]};
    long[] periods = {
      kind == Kind.CONCURRENCY ? 7_000 : pick(random, PERIODS_MILLIS), pick(random, PERIODS_MILLIS)
    };
    Limit[] limits = {limit(random, kinds[0], periods[0]), limit(random, kinds[1], periods[1])};
    List<Check> corrections = new ArrayList<>();
    long latest = clock.nowMicros();
    try (Store lua = RedisStores.on(connectionFactory(), RedisServer.freshPrefix(), clock)) {
      for (int step = 0; step < 200; step++) {
        int changed = random.nextInt(16);
        if (changed < 2) {
          limits[changed] = limit(random, kinds[changed], periods[changed]);
        }
        clock.advanceMicros(
            random.nextInt(12) == 0
                ? latest - scaled(random, 30_000_000) - clock.nowMicros()
                : scaled(random, periods[random.nextInt(20) == 0 ? 1 : 0] * 300));
        latest = Math.max(latest, clock.nowMicros());
        List<List<Check>> burst =
            Stream.generate(() -> request(random, limits, corrections))
                .limit(1 + random.nextInt(6))
                .toList();
        List<CompletableFuture<List<CheckResult>>> answers =
            burst.stream().map(lua::decide).toList();
        for (int i = 0; i < burst.size(); i++) {
          List<CheckResult> expected = java.decideNow(burst.get(i));
          assertThat(answers.get(i).join())
              .as("step %d, %s, %s", step, burst.get(i), Arrays.toString(limits))
              .isEqualTo(expected);
          Check charge = burst.get(i).get(0);
          if (charge.action() == Action.SPEND && expected.get(0).fits()) {
            long cost =
                random.nextInt(4) == 0
                    ? scaled(random, 2 * charge.counter().limit().capacity())
                    : -scaled(random, charge.cost() + 2);
            corrections.add(
                new Check(
                    charge.counter(),
                    charge.limitKey(),
                    Action.ADJUST,
                    cost,
                    expected.get(0).receipt()));
          }
        }
      }
    }
  }

  /** With soft quotas, moved anchors, late adjustments, unused months and clock steps. */
  @ParameterizedTest
  @ValueSource(longs = {0, 1, 2, 3, 4, 5, 6, 7})
  void luaAndJavaCloseMonthsAlike(long seed) {
    Random random = random(Kind.QUOTA, seed);
    long day = 86_400_000_000L;
    List<Check> corrections = new ArrayList<>();
    BillingAnchor anchor = null;
    try (Store lua = RedisStores.on(connectionFactory(), RedisServer.freshPrefix(), clock)) {
      for (int step = 0; step < 400; step++) {
        if (random.nextInt(12) == 0) {
          anchor =
              random.nextInt(4) == 0
                  ? null
                  : new BillingAnchor(
                      1 + random.nextInt(31), LocalTime.ofSecondOfDay(random.nextInt(86_400)));
        }
        CalendarQuota quota =
            new CalendarQuota(
                200, CalendarQuota.Unit.MONTH, Parse.BERLIN, random.nextInt(4) == 0, anchor);
        long now = clock.nowMicros();
        clock.advanceMicros(
            switch (random.nextInt(10)) {
              case 0 -> quota.endAfter(now) - now + random.nextInt(3) - 1;
              case 1 -> -scaled(random, 30_000_000);
              default -> scaled(random, 8 * day);
            });
        Counter counter = new Counter("month", quota);
        Check check =
            !corrections.isEmpty() && random.nextInt(3) == 0
                ? corrections.remove(
                    corrections.size() - 1 - (int) scaled(random, corrections.size()))
                : new Check(
                    counter,
                    caller(0),
                    step % 100 > 70 ? Action.PEEK : Action.SPEND,
                    scaled(random, 220),
                    0);
        for (Check asked :
            step % 3 == 0
                ? List.of(check, Check.readingClosed(counter, caller(0)))
                : List.of(check)) {
          CheckResult expected = java.decideNow(List.of(asked)).get(0);
          assertThat(lua.decide(List.of(asked)).join())
              .as("step %d, %s, %s", step, asked, quota)
              .containsExactly(expected);
          if (asked.action() == Action.SPEND && expected.fits()) {
            corrections.add(
                new Check(
                    counter,
                    caller(0),
                    Action.ADJUST,
                    random.nextInt(100) - 60,
                    expected.receipt()));
          }
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("rates")
  void aRetryPassesAtTheStatedTimeAndNotBeforeAndARefusalSpendsNothing(Kind kind, long seed) {
    Random random = random(kind, seed);
    Limit limit = limit(random, kind, pick(random, Arrays.copyOf(PERIODS_MILLIS, 5)));
    int refusals = 0;
    for (int step = 0; step < 300; step++) {
      clock.advanceMicros(random.nextInt(50));
      long cost = 1 + random.nextLong(limit.capacity());
      CheckResult before = spend(limit, 0);
      CheckResult result = spend(limit, cost);
      if (!result.fits()) {
        refusals++;
        assertThat(spend(limit, 0)).isEqualTo(before);
        clock.advanceMicros(result.waitMicros() - 1);
        assertThat(spend(limit, cost).waitMicros()).isEqualTo(1);
        clock.advanceMicros(1);
        assertThat(spend(limit, cost).fits()).isTrue();
      }
    }
    assertThat(refusals).isPositive();
  }

  /** Some charges are refunded a while later, and then do not count. */
  @ParameterizedTest
  @MethodSource("rates")
  void noIntervalAdmitsMoreThanTheAlgorithmsBound(Kind kind, long seed) {
    Random random = random(kind, seed);
    long period = kind == Kind.QUOTA ? 86_400_000_000L : 60_000_000;
    long count = pick(random, Arrays.copyOf(COUNTS, 5));
    Limit limit = limit(kind, count, period, count);
    List<Admitted> kept = new ArrayList<>();
    Queue<Check> refunds = new ArrayDeque<>();
    for (int step = 0; step < 600; step++) {
      clock.advanceMicros(scaled(random, period / 8));
      long cost = 1 + scaled(random, count);
      CheckResult result = spend(limit, cost);
      if (result.fits() && random.nextInt(4) == 0) {
        refunds.add(
            new Check(new Counter("a", limit), caller(0), Action.ADJUST, -cost, result.receipt()));
      } else if (result.fits()) {
        kept.add(new Admitted(clock.nowMicros(), cost));
      }
      if (!refunds.isEmpty() && random.nextInt(10) == 0) {
        java.decideNow(List.of(refunds.remove()));
      }
    }
    assertThat(kept).hasSizeGreaterThan(5);
    for (int from = 0; from < kept.size(); from++) {
      long sum = 0;
      for (Admitted last : kept.subList(from, kept.size())) {
        sum += last.cost;
        assertThat(sum)
            .isLessThanOrEqualTo(bound(limit, period, kept.get(from).micros, last.micros));
      }
    }
  }

  private static long bound(Limit limit, long period, long from, long to) {
    long capacity = limit.capacity();
    if (limit instanceof Bucket bucket) {
      // A receipt's time is rounded up to a microsecond.
      return capacity + (to - from + 100) * bucket.count() / period;
    } else if (limit instanceof SlidingLog) {
      return capacity * ((to - from) / period + 1);
    }
    Window window = limit instanceof Window own ? own : new FixedWindow(capacity, period);
    return capacity
        * (1
            + LongStream.iterate(window.endAfter(from), end -> end <= to, window::endAfter)
                .count());
  }

  private CheckResult spend(Limit limit, long cost) {
    return java.decideNow(List.of(new Check(new Counter("a", limit), caller(0), cost))).get(0);
  }

  private static List<Check> request(Random random, Limit[] limits, List<Check> corrections) {
    if (!corrections.isEmpty() && random.nextInt(4) == 0) {
      return List.of(
          corrections.remove(
              corrections.size() - 1 - (int) scaled(random, Math.min(8, corrections.size()))));
    }
    List<Check> checks = new ArrayList<>();
    for (int i = 0; i < (random.nextInt(4) == 0 ? 2 : 1); i++) {
      Limit limit = limits[i];
      boolean permit = limit instanceof Concurrency;
      checks.add(
          new Check(
              new Counter("limit" + i, limit),
              caller(random.nextInt(2)),
              random.nextInt(10) == 0 ? Action.PEEK : Action.SPEND,
              permit
                  ? random.nextInt(2)
                  : random.nextInt(3) == 0 ? 1 : scaled(random, limit.capacity() + 2),
              permit ? random.nextLong(CheckResult.NEVER) : scaled(random, 1L << 45)));
    }
    return checks;
  }

  private static Limit limit(Random random, Kind kind, long periodMillis) {
    long count = Math.min(pick(random, COUNTS), periodMillis * 1_000_000);
    long capacity =
        random.nextBoolean() ? count : Math.min(1 + scaled(random, 3 * count), Limit.MAX_COUNT);
    return limit(kind, count, periodMillis * 1_000, capacity);
  }

  private static Limit limit(Kind kind, long count, long period, long burst) {
    return switch (kind) {
      case TOKEN_BUCKET -> new TokenBucket(count, period, burst);
      case LEAKY_BUCKET -> new LeakyBucket(count, period, burst - 1);
      case FIXED_WINDOW -> new FixedWindow(count, period);
      case QUOTA -> new CalendarQuota(count, CalendarQuota.Unit.DAY, Parse.BERLIN);
      case LOG -> new SlidingLog(Math.min(count, SlidingLog.MAX_CAPACITY), period);
      case COUNTER -> new SlidingCounter(count, period);
      case CONCURRENCY -> new Concurrency(1 + count % 7);
    };
  }

  private static LimitKey caller(int number) {
    return new LimitKey(LimitKey.Kind.CALLER, "c" + number);
  }

  private static Random random(Kind kind, long seed) {
    return new Random(new SplittableRandom(31 * seed + kind.name().hashCode()).nextLong());
  }

  /** Returns a number below the bound, as often a small one as a large one. */
  private static long scaled(Random random, long bound) {
    return random.nextLong(random.nextBoolean() ? bound : Math.max(1, bound >> random.nextInt(20)));
  }

  private static long pick(Random random, long[] values) {
    return values[random.nextInt(values.length)];
  }
}
