package dev.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Laws that hold on seeded random timelines. */
class TimelineTest {

  private static final long[] PERIODS_MILLIS = {1, 7, 1_000, 60_000, 86_400_000, 31_622_400_000L};
  private static final long[] COUNTS = {
    1, 3, 7, 100, 2_000, 999_983, 1_000_000_000, 999_999_999_989L
  };

  private final FakeClock clock = new FakeClock();

  static LongStream seeds() {
    return LongStream.range(0, 40);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void luaAndJavaDecideAlike(long seed) {
    Random random = new Random(seed);
    long[] periods = {pick(random, PERIODS_MILLIS), pick(random, PERIODS_MILLIS)};
    Store java = new MemoryStore(clock, 100);
    try (Store lua =
        new RedisStore(
            RedisServer.shared().connectionFactory(),
            RedisServer.freshPrefix(),
            Duration.ofSeconds(10),
            clock)) {
      Limit[] limits = {limit(random, periods[0]), limit(random, periods[1])};
      long latest = clock.nowMicros();
      for (int step = 0; step < 150; step++) {
        int changed = random.nextInt(16);
        if (changed < 2) {
          limits[changed] = limit(random, periods[changed]);
        }
        clock.advanceMicros(
            random.nextInt(12) == 0
                ? latest - random.nextLong(30_000_000) - clock.nowMicros()
                : scaled(random, periods[random.nextInt(2)] * 500));
        latest = Math.max(latest, clock.nowMicros());
        List<List<Check>> burst =
            Stream.generate(() -> request(random, limits)).limit(1 + random.nextInt(5)).toList();
        List<CompletableFuture<List<Verdict>>> answers = burst.stream().map(lua::decide).toList();
        for (int i = 0; i < burst.size(); i++) {
          assertThat(answers.get(i).join())
              .as("step %d, %s", step, Arrays.toString(limits))
              .isEqualTo(java.decide(burst.get(i)).join());
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aRetryPassesAtTheStatedTimeAndNotBefore(long seed) {
    Random random = new Random(seed);
    Limit limit = limit(random, pick(random, Arrays.copyOf(PERIODS_MILLIS, 5)));
    MemoryStore store = new MemoryStore(clock, 100);
    int refusals = 0;
    for (int step = 0; step < 300; step++) {
      List<Check> request = List.of(check("a", limit, 0, 1 + random.nextLong(limit.capacity())));
      Verdict before = store.decideNow(List.of(check("a", limit, 0, 0))).get(0);
      Verdict verdict = store.decideNow(request).get(0);
      if (!verdict.fits()) {
        refusals++;
        assertThat(verdict.remaining()).isEqualTo(before.remaining());
        clock.advanceMicros(verdict.waitMicros() - 1);
        assertThat(store.decideNow(request).get(0).waitMicros()).isEqualTo(1);
        clock.advanceMicros(1);
        assertThat(store.decideNow(request).get(0).fits()).isTrue();
      }
    }
    assertThat(refusals).isPositive();
  }

  private static List<Check> request(Random random, Limit[] limits) {
    List<Check> checks = new ArrayList<>();
    boolean refund = random.nextInt(8) == 0;
    for (int i = random.nextInt(2); i < limits.length; i++) {
      long cost = scaled(random, limits[i].capacity() + 2);
      checks.add(check("limit" + i, limits[i], random.nextInt(2), refund ? -cost : cost));
    }
    return checks;
  }

  private static Check check(String scope, Limit limit, int caller, long cost) {
    return new Check(
        new Counter(scope, limit), new Subject(Subject.Kind.CALLER, "c" + caller), cost);
  }

  private static Limit limit(Random random, long periodMillis) {
    long count = Math.min(pick(random, COUNTS), periodMillis * 1_000_000);
    long capacity =
        random.nextBoolean() ? count : Math.min(1 + scaled(random, 3 * count), Limit.MAX_COUNT);
    return new TokenBucket(count, periodMillis * 1_000, capacity);
  }

  /** Returns a number below the bound, as often a small one as a large one. */
  private static long scaled(Random random, long bound) {
    return random.nextLong(random.nextBoolean() ? bound : Math.max(1, bound >> random.nextInt(20)));
  }

  private static long pick(Random random, long[] values) {
    return values[random.nextInt(values.length)];
  }
}
