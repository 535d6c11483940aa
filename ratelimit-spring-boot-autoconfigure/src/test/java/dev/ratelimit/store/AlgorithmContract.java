package dev.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Parse;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What every store does with each algorithm. */
public abstract class AlgorithmContract extends StoreFixture {

  /** Each kind of limit that counts costs, with a capacity of 10. */
  protected static Stream<Limit> everyRate() {
    return Stream.concat(
        Stream.of(
                Algorithm.FIXED_WINDOW,
                Algorithm.SLIDING_WINDOW_LOG,
                Algorithm.SLIDING_WINDOW_COUNTER)
            .map(algorithm -> Parse.limits(algorithm, "10/min").get(0)),
        Parse.limits("10/min, 10/min queue 9, 10/calendar-day").stream());
  }

  protected static Stream<Limit> everyRefundableRate() {
    return everyRate().filter(limit -> !(limit instanceof LeakyBucket));
  }

  protected static Stream<Limit> everyKind() {
    return Stream.concat(everyRate(), Stream.of(new Concurrency(10)));
  }

  @ParameterizedTest
  @MethodSource("everyKind")
  void concurrentRequestsOnOneKeyPassExactlyTheLimit(Limit limit) {
    assertThat(Concurrently.run(400, 100, i -> spend(limit, 1)))
        .filteredOn(CheckResult::fits)
        .hasSize(10);
  }

  @ParameterizedTest
  @MethodSource("everyKind")
  void aRefusalByAnotherLimitAndAPeekSpendNothing(Limit limit) {
    List<Check> both =
        List.of(
            new Check(
                new Counter("test", limit), ACME, Check.Action.SPEND, 1, CheckResult.NEVER - 1),
            checks("1/day", 1).get(0));
    assertThat(passing(20, both)).isEqualTo(1);
    assertThat(
            Stream.generate(() -> ask(limit, Check.Action.PEEK, 1, CheckResult.NEVER).remaining())
                .limit(2))
        .containsOnly(9L);
  }

  @ParameterizedTest
  @MethodSource("everyRate")
  void costsAreWeighed(Limit limit) {
    spend(limit, 8);
    assertThat(spend(limit, 5).fits()).isFalse();
    assertThat(spend(limit, 11).waitMicros()).isEqualTo(CheckResult.NEVER);
    assertThat(spend(limit, 2).fits()).isTrue();
    assertThat(spend(limit, 0).fits()).isTrue();
  }

  @ParameterizedTest
  @MethodSource("everyRefundableRate")
  void aChargeCanBeSettledUpPastTheLimitAndDown(Limit limit) {
    CheckResult first = spend(limit, 4);
    clock.advanceMicros(1);
    spend(limit, 1);
    assertThat(adjust(limit, -3, first).remaining()).isEqualTo(8);
    CheckResult raised = adjust(limit, 20, first);
    assertThat(spend(limit, 1).fits()).isFalse();
    assertThat(adjust(limit, -13, raised).remaining()).isEqualTo(1);
  }

  @ParameterizedTest
  @MethodSource("everyRate")
  void aLateRefundFreesNothingThatOthersSpent(Limit limit) {
    CheckResult old = spend(limit, 10);
    clock.advanceMicros(old.resetMicros());
    assertThat(spend(limit, 10).fits()).isTrue();
    assertThat(adjust(limit, -10, old).remaining()).isZero();
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
  void severalLimitsAreChargedAllOrNone(Algorithm algorithm) {
    assertThat(passing(20, algorithm, "2/min, 10/day")).isEqualTo(2);
    assertThat(decide(algorithm, "2/min, 10/day", 0))
        .extracting(CheckResult::remaining)
        .containsExactly(0L, 8L);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
  void aChangedLimitKeepsWhatWasUsed(Algorithm algorithm) {
    decide(algorithm, "100/hour", 0);
    assertThat(passing(20, algorithm, "10/hour")).isEqualTo(10);
    assertThat(passing(100, algorithm, "100/hour")).isEqualTo(90);
    assertThat(passing(2000, algorithm, "2000/hour")).isEqualTo(1900);
  }

  @ParameterizedTest
  @MethodSource("everyRate")
  void aClockThatStepsBackGivesNoExtraPermits(Limit limit) {
    spend(limit, 10);
    for (int seconds : List.of(-30, 30)) {
      clock.advance(Duration.ofSeconds(seconds));
      assertThat(spend(limit, 1).fits()).isFalse();
    }
  }

  @Test
  void aLeakyBucketSpacesRequestsAndRefusesBeyondItsQueue() {
    LeakyBucket bucket = (LeakyBucket) Parse.limits("5/s queue 20").get(0);
    for (int burst : List.of(10, 30)) {
      List<Long> delays =
          Stream.generate(() -> spend(bucket, 1))
              .limit(burst)
              .filter(CheckResult::fits)
              .map(result -> bucket.delayMicros(1, result.resetMicros()))
              .toList();
      assertThat(delays)
          .isEqualTo(LongStream.range(0, Math.min(burst, 21)).mapToObj(i -> i * 200_000).toList());
      clock.advance(Duration.ofSeconds(10));
    }
  }

  @Test
  void aLeakyBucketTakesBackOnlyItsLastSlot() {
    Limit bucket = Parse.limits("7/s queue 9").get(0);
    CheckResult first = spend(bucket, 1);
    CheckResult second = spend(bucket, 1);
    assertThat(adjust(bucket, -1, first).remaining()).isEqualTo(8);
    assertThat(adjust(bucket, -1, second).remaining()).isEqualTo(9);
    assertThat(adjust(bucket, -1, first).remaining()).isEqualTo(10);
  }

  @Test
  void aLeakyBucketGivesNoSlotThatIsTooFarOff() {
    Limit bucket = Parse.limits("5/s queue 20").get(0);
    spend(bucket, 3);
    assertThat(ask(bucket, Check.Action.SPEND, 1, 500_000).waitMicros()).isEqualTo(100_000);
    assertThat(ask(bucket, Check.Action.SPEND, 1, 600_000).fits()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"FIXED_WINDOW, 200", "SLIDING_WINDOW_LOG, 100"})
  void burstsOnBothSidesOfAMinute(Algorithm algorithm, long passed) {
    clock.advance(Duration.ofSeconds(59));
    long first = passing(100, algorithm, "100/min");
    clock.advance(Duration.ofSeconds(2));
    assertThat(first + passing(100, algorithm, "100/min")).isEqualTo(passed);
  }

  @Test
  void theCounterWeighsThePreviousWindow() {
    passing(80, Algorithm.SLIDING_WINDOW_COUNTER, "100/min");
    clock.advance(Duration.ofSeconds(75));
    assertThat(passing(30, Algorithm.SLIDING_WINDOW_COUNTER, "100/min")).isEqualTo(30);
    assertThat(passing(30, Algorithm.SLIDING_WINDOW_COUNTER, "100/min")).isEqualTo(10);
  }

  @Test
  void aFullLogIsSearchedAndRefundedExactly() {
    Limit log = new SlidingLog(3_000, 60_000_000);
    List<CheckResult> charges = new ArrayList<>();
    for (int i = 0; i < 3_000; i++) {
      charges.add(spend(log, 1));
      clock.advanceMicros(1_000);
    }
    assertThat(spend(log, 1_234).waitMicros()).isEqualTo(57_000_000 + 1_233_000);
    assertThat(adjust(log, -1, charges.get(5)).remaining()).isEqualTo(1);
    assertThat(spend(log, 1_234).waitMicros()).isEqualTo(57_000_000 + 1_233_000);
    clock.advance(Duration.ofSeconds(59));
    assertThat(spend(log, 1).remaining()).isEqualTo(2_000);
  }

  @ParameterizedTest
  @CsvSource({
    "month, 2027-02-01T00:00, 2027-03-01T00:00", "month, 2028-02-28T23:00, 2028-03-01T00:00",
    "month, 2027-03-02T09:00, 2027-04-01T00:00", "month, 2027-10-31T01:00, 2027-11-01T00:00",
    "calendar-day, 2027-03-28T00:00, 2027-03-29T00:00",
        "calendar-day, 2027-10-31T00:30, 2027-11-01T00:00",
    "calendar-week, 2027-01-03T12:00, 2027-01-04T00:00",
        "calendar-week, 2027-01-04T00:00, 2027-01-11T00:00"
  })
  void aQuotaResetsAtLocalMidnight(String unit, LocalDateTime used, LocalDateTime reset) {
    Limit quota = Parse.limits("3/" + unit).get(0);
    clock.set(used.atZone(Parse.BERLIN).toInstant());
    spend(quota, 3);
    clock.set(reset.atZone(Parse.BERLIN).toInstant().minusNanos(1_000));
    assertThat(spend(quota, 1).waitMicros()).isEqualTo(1);
    clock.advanceMicros(1);
    assertThat(spend(quota, 3).fits()).isTrue();
  }

  @Test
  void spendingAHeldPermitsIdAgainTakesNoSecondPermit() {
    Concurrency three = new Concurrency(3);
    ask(three, Check.Action.SPEND, 1, 7);

    assertThat(ask(three, Check.Action.SPEND, 1, 7).remaining()).isEqualTo(2);
  }

  @Test
  void aPermitIsFreeOnceReleasedOrNoLongerRenewed() {
    Limit two = new Concurrency(2);
    CheckResult living = spend(two, 1);
    CheckResult released = spend(two, 1);
    assertThat(spend(two, 1).fits()).isFalse();
    adjust(two, -1, released);
    assertThat(adjust(two, -1, released).remaining()).isEqualTo(1);
    assertThat(adjust(two, 1, released).remaining()).isEqualTo(1);
    spend(two, 1);
    clock.advance(Duration.ofSeconds(15));
    assertThat(adjust(two, 1, living).remaining()).isZero();
    clock.advance(Duration.ofSeconds(15));
    assertThat(spend(two, 0).remaining()).isEqualTo(1);
  }
}
