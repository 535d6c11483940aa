package dev.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.engine.LimitParser;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.FakeClock;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What every store does, on a clock that the test moves. */
public abstract class StoreContract {

  protected static final Subject ACME = new Subject(Subject.Kind.CALLER, "acme");

  protected final FakeClock clock = new FakeClock();
  protected Store store;

  protected abstract Store newStore(MicroClock clock);

  @BeforeEach
  void open() {
    store = newStore(clock);
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void aBucketHoldsItsBurstAndRefillsAtItsRate() {
    assertThat(passing(11, "5/s burst 10")).isEqualTo(10);
    clock.advance(Duration.ofSeconds(1));
    assertThat(passing(6, "5/s burst 10")).isEqualTo(5);
  }

  @Test
  void anIdleBucketHoldsNoMoreThanItsCapacity() {
    passing(1, "5/s");
    clock.advance(Duration.ofSeconds(30));
    assertThat(passing(20, "5/s")).isEqualTo(5);
  }

  @Test
  void concurrentRequestsOnOneKeyPassExactlyTheLimit() {
    assertThat(Concurrently.run(400, 400, i -> decide("100/day", 1).get(0).fits()))
        .filteredOn(fits -> fits)
        .hasSize(100);
  }

  @Test
  void severalLimitsAreChargedAllOrNone() {
    assertThat(passing(20, "2/min, 10/day")).isEqualTo(2);
    assertThat(decide("2/min, 10/day", 0)).extracting(Verdict::remaining).containsExactly(0L, 8L);
  }

  @Test
  void aRefusedCostSpendsNothing() {
    decide("10/min", 8);
    assertThat(decide("10/min", 5)).containsExactly(new Verdict(18_000_000, 2, 48_000_000));
    assertThat(decide("10/min", 2)).containsExactly(new Verdict(0, 0, 60_000_000));
  }

  @Test
  void aCostOverTheCapacityNeverFitsAndZeroAlwaysDoes() {
    assertThat(decide("3/min", 4)).containsExactly(new Verdict(Verdict.NEVER, 3, 0));
    assertThat(decide("3/min", Long.MAX_VALUE).get(0).waitMicros()).isEqualTo(Verdict.NEVER);
    decide("3/min", 3);
    assertThat(decide("3/min", 0)).containsExactly(new Verdict(0, 0, 60_000_000));
  }

  @Test
  void aRefundGivesBackNoMoreThanIsInUse() {
    decide("10/min", 4);
    assertThat(decide("10/min", -1).get(0).remaining()).isEqualTo(7);
    assertThat(decide("10/min", -9).get(0).remaining()).isEqualTo(10);
    assertThat(passing(11, "10/min")).isEqualTo(10);
  }

  @Test
  void aRaisedLimitKeepsWhatWasUsed() {
    assertThat(passing(101, "100/hour")).isEqualTo(100);
    assertThat(passing(2000, "2000/hour")).isEqualTo(1900);
  }

  @Test
  void aCutLimitAppliesAtOnce() {
    decide("100/hour", 0);
    assertThat(passing(20, "10/hour")).isEqualTo(10);
  }

  @Test
  void aRaisedRateDoesNotApplyToTheTimeBeforeIt() {
    decide("100/hour", 100);
    clock.advance(Duration.ofMinutes(3));
    assertThat(decide("2000/hour", 0).get(0).remaining()).isEqualTo(1905);
  }

  @Test
  void aDowngradeLocksOutForAtMostOnePeriod() {
    decide("2000/min", 2000);
    assertThat(decide("100/min", 1).get(0).waitMicros()).isEqualTo(57_030_000);
  }

  @Test
  void switchingBetweenTiersForgivesNothing() {
    decide("2000/min", 2000);
    assertThat(passing(1, "100/min") + passing(1, "2000/min")).isZero();
  }

  @Test
  void aClockThatStepsBackGivesNoExtraPermits() {
    assertThat(passing(100, "100/min")).isEqualTo(100);
    clock.advance(Duration.ofSeconds(-30));
    assertThat(passing(100, "100/min")).isZero();
    clock.advance(Duration.ofSeconds(30));
    assertThat(passing(100, "100/min")).isZero();
  }

  @Test
  void subjectsOfDifferentKindsAndLongIdsAreCountedApart() {
    List<Subject> subjects =
        List.of(
            ACME,
            new Subject(Subject.Kind.USER, "acme"),
            new Subject(Subject.Kind.CALLER, "ACME"),
            new Subject(Subject.Kind.CALLER, "客户🙂"),
            new Subject(Subject.Kind.CALLER, "x".repeat(8192) + "a"),
            new Subject(Subject.Kind.CALLER, "x".repeat(8192) + "b"));
    Counter counter = new Counter("test", LimitParser.parse("1/day").get(0));
    for (boolean first : List.of(true, false)) {
      assertThat(subjects)
          .allSatisfy(
              subject ->
                  assertThat(
                          store
                              .decide(List.of(new Check(counter, subject, 1)))
                              .join()
                              .get(0)
                              .fits())
                      .isEqualTo(first));
    }
  }

  /** The bucket is never left to fill, so after each step the count so far is known exactly. */
  @ParameterizedTest
  @CsvSource({"1/day, 1", "3/s burst 2, 1", "7/min, 1", "1000000000/30d, 99991"})
  void aMillionDecisionsDoNotDrift(String text, long cost) {
    TokenBucket bucket =
        (TokenBucket) LimitParser.parse(text.equals("1/day") ? "1/day burst 2" : text).get(0);
    List<Check> checks = List.of(new Check(new Counter("drift", bucket), ACME, cost));
    store.decide(List.of(new Check(checks.get(0).counter(), ACME, bucket.capacity()))).join();
    long longestStep =
        BigInteger.valueOf(bucket.periodMicros())
            .multiply(BigInteger.valueOf(cost))
            .divide(BigInteger.valueOf(bucket.count()))
            .longValueExact();
    Random random = new Random(1);
    long elapsed = 0;
    long passed = 0;
    for (int step = 0; step < 4_000; step++) {
      long micros = random.nextLong(longestStep);
      clock.advanceMicros(micros);
      elapsed += micros;
      passed += passing(250, checks);
      BigInteger refilled =
          BigInteger.valueOf(elapsed)
              .multiply(BigInteger.valueOf(bucket.count()))
              .divide(BigInteger.valueOf(bucket.periodMicros()));
      assertThat(passed).isEqualTo(refilled.longValueExact() / cost);
    }
  }

  @ParameterizedTest
  @CsvSource({"1/day, 86400000000", "3/s burst 1, 333334"})
  void aBucketOfOneAdmitsAtExactIntervals(String limit, long intervalMicros) {
    for (int i = 0; i < 500; i++) {
      assertThat(passing(2, limit)).isEqualTo(1);
      clock.advanceMicros(intervalMicros - 1);
      assertThat(passing(1, limit)).isZero();
      clock.advanceMicros(1);
    }
  }

  protected List<Verdict> decide(String limits, long cost) {
    return store.decide(checks(limits, cost)).join();
  }

  protected long passing(int requests, String limits) {
    return passing(requests, checks(limits, 1));
  }

  protected long passing(int requests, List<Check> checks) {
    return Stream.generate(() -> store.decide(checks)).limit(requests).toList().stream()
        .filter(answer -> answer.join().stream().allMatch(Verdict::fits))
        .count();
  }

  protected static List<Check> checks(String limits, long cost) {
    return LimitParser.parse(limits).stream()
        .map(limit -> new Check(new Counter("test", limit), ACME, cost))
        .toList();
  }
}
