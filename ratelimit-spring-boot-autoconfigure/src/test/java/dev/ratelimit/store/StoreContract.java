package dev.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.testing.Parse;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What every store does, on a clock that the test moves: here with the token bucket. */
public abstract class StoreContract extends AlgorithmContract {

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
  void aRefusedCostSpendsNothing() {
    decide("10/min", 8);
    assertThat(waitRemainingAndReset("10/min", 5)).containsExactly(18_000_000L, 2L, 48_000_000L);
    assertThat(waitRemainingAndReset("10/min", 2)).containsExactly(0L, 0L, 60_000_000L);
  }

  @Test
  void aCostOverTheCapacityNeverFitsAndZeroAlwaysDoes() {
    assertThat(waitRemainingAndReset("3/min", 4)).containsExactly(CheckResult.NEVER, 3L, 0L);
    assertThat(decide("3/min", Long.MAX_VALUE).get(0).waitMicros()).isEqualTo(CheckResult.NEVER);
    decide("3/min", 3);
    assertThat(waitRemainingAndReset("3/min", 0)).containsExactly(0L, 0L, 60_000_000L);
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
  void subjectsOfDifferentKindsAndLongIdsAreCountedApart() {
    List<LimitKey> limitKeys =
        List.of(
            ACME,
            new LimitKey(LimitKey.Kind.USER, "acme"),
            new LimitKey(LimitKey.Kind.CALLER, "ACME"),
            new LimitKey(LimitKey.Kind.CALLER, "客户🙂"),
            new LimitKey(LimitKey.Kind.CALLER, "x".repeat(8192) + "a"),
            new LimitKey(LimitKey.Kind.CALLER, "x".repeat(8192) + "b"));
    Counter counter = new Counter("test", Parse.limits("1/day").get(0));
    for (boolean first : List.of(true, false)) {
      assertThat(limitKeys)
          .allSatisfy(
              limitKey ->
                  assertThat(
                          store
                              .decide(List.of(new Check(counter, limitKey, 1)))
                              .join()
                              .get(0)
                              .fits())
                      .isEqualTo(first));
    }
  }

  /** The bucket is never left to fill, so after each step the count so far is known exactly. */
  @ParameterizedTest
  @CsvSource({"1/day, 1", "3/s burst 2, 1", "7/min, 1", "1000000000/30d, 99991"})
  @Tag("slow")
  void aMillionDecisionsDoNotDrift(String text, long cost) {
    TokenBucket bucket =
        (TokenBucket) Parse.limits(text.equals("1/day") ? "1/day burst 2" : text).get(0);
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

  private List<Long> waitRemainingAndReset(String limit, long cost) {
    CheckResult result = decide(limit, cost).get(0);
    return List.of(result.waitMicros(), result.remaining(), result.resetMicros());
  }
}
