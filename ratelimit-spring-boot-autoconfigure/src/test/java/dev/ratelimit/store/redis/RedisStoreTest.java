package dev.ratelimit.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.BillingAnchor;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.RedisStores;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreContract;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.store.redis.batch.KeyByKey;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.testing.Parse;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedisStoreTest extends StoreContract {

  private final RedisServer redis = RedisServer.shared();
  private final String prefix = RedisServer.freshPrefix();

  @Override
  protected Store newStore(MicroClock clock) {
    return RedisStores.on(redis.connectionFactory(), prefix, clock);
  }

  @Test
  void concurrentRequestsShareScriptCalls() {
    decide("1000/day", 0);
    long before = redis.scriptCalls();
    redis.commands().clientPause(200);
    assertThat(passing(200, "1000/day")).isEqualTo(200);
    assertThat(redis.scriptCalls() - before).isLessThan(20);
  }

  @ParameterizedTest
  @EnumSource(
      names = {"TOKEN_BUCKET", "FIXED_WINDOW", "SLIDING_WINDOW_LOG", "SLIDING_WINDOW_COUNTER"})
  void equalRequestsInOneCallGetTheVerdictsThatEachWouldAlone(Algorithm algorithm) {
    List<Check> checks = checks(algorithm, "100/min, 1000/month", 2);
    Store oneByOne = new MemoryStore(clock, 100);
    // The first thirty fit together, and the next thirty do not.
    for (int call = 0; call < 2; call++) {
      redis.commands().clientPause(100);
      List<CompletableFuture<List<CheckResult>>> together =
          Stream.generate(() -> store.decide(checks)).limit(30).toList();

      assertThat(together.stream().map(CompletableFuture::join))
          .containsExactlyInAnyOrderElementsOf(
              Stream.generate(() -> oneByOne.decide(checks).join()).limit(30).toList());
    }
  }

  @Test
  void threeLimitsCostOneScriptCall() {
    decide("1000/day", 0);
    long before = redis.scriptCalls();
    decide(Algorithm.SLIDING_WINDOW_LOG, "1/s, 10/min burst 5, 100/month", 1);
    assertThat(redis.scriptCalls() - before).isEqualTo(1);
  }

  @Test
  void countingGoesOnAfterScriptFlush() {
    decide("10/day", 4);
    redis.commands().scriptFlush();
    assertThat(passing(10, "10/day")).isEqualTo(6);
  }

  @Test
  @Tag("slow")
  void keysOfIdleCallersAreGone() {
    try (Store onServerClock = newStore(null)) {
      Counter counter = checks("1/5s", 1).get(0).counter();
      IntStream.range(0, 10_000)
          .mapToObj(
              i ->
                  onServerClock.decide(
                      List.of(new Check(counter, new LimitKey(LimitKey.Kind.CALLER, "c" + i), 1))))
          .toList()
          .forEach(CompletableFuture::join);
      assertThat(keys()).isNotEmpty();
      await().atMost(Duration.ofSeconds(8)).until(() -> keys().isEmpty());
    }
  }

  @Test
  void keysHaveOneLengthAndHoldNoClientText() {
    Counter counter = checks("1/day", 1).get(0).counter();
    for (String id : List.of("s3cret", "s3cret".repeat(2_000), "{秘密}\r\n")) {
      store.decide(List.of(new Check(counter, new LimitKey(LimitKey.Kind.VALUE, id), 1))).join();
    }
    assertThat(keys()).hasSize(3).allMatch(key -> key.matches(prefix + ":1:[\\w-]{14}"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "text",
        "9999999999999999912",
        "1772452899000000",
        "177245289900000000",
        "1772452899000000x",
        "177245289900000012.999",
        "nan",
        "1772452899000.50012"
      })
  void anUnreadableValueCountsAsNone(String value) {
    decide("100/min", 1);
    redis.commands().set(keys().get(0), value);
    assertThat(passing(101, "100/min")).isEqualTo(100);
  }

  @ParameterizedTest
  @MethodSource("everyKind")
  void aKeyOfAnotherTypeCountsAsNoneAndEveryKeyExpires(Limit limit) {
    spend(limit, 1);
    String key = keys().get(0);
    redis.commands().del(key);
    redis.commands().hset(key, "not", "ours");
    assertThat(spend(limit, 1).remaining()).isEqualTo(limit.capacity() - 1);
    assertThat(spend(limit, 1).remaining()).isEqualTo(limit.capacity() - 2);
    assertThat(redis.commands().pttl(key)).isPositive();
  }

  @Test
  void theLogsSizeDoesNotGrowWithACost() {
    decide(Algorithm.SLIDING_WINDOW_LOG, "10000/min", 9_000);
    assertThat(redis.commands().llen(keys().get(0))).isEqualTo(1);
  }

  @Test
  void aQuotaFollowsRedisClock() {
    try (Store onServerClock = newStore(null)) {
      Limit quota = Parse.limits("5/calendar-day").get(0);
      CheckResult result =
          onServerClock
              .decide(List.of(new Check(new Counter("test", quota), ACME, 1)))
              .join()
              .get(0);
      long end = result.receipt() + result.resetMicros();
      assertThat(Instant.ofEpochSecond(end / 1_000_000).atZone(Parse.BERLIN).toLocalTime())
          .isEqualTo(LocalTime.MIDNIGHT);
      assertThat(Instant.ofEpochSecond(end / 1_000_000))
          .isBetween(Instant.now().minusSeconds(60), Instant.now().plus(Duration.ofHours(25)));
    }
  }

  @Test
  void aClosedPeriodMovesToASecondKeyAndBothOutliveTheirEnds() {
    Counter quota = new Counter("test", Parse.limits("5/month").get(0));
    CheckResult spent = store.decide(List.of(new Check(quota, ACME, 3))).join().get(0);
    String key = keys().get(0);
    String value = (spent.receipt() + spent.resetMicros()) / 1_000 + "3";
    assertThat(redis.commands().get(key)).isEqualTo(value);
    assertThat(redis.commands().pttl(key))
        .isGreaterThan(Duration.ofDays(35).plusNanos(spent.resetMicros() * 1_000).toMillis());

    clock.advanceMicros(spent.resetMicros());
    store.decide(List.of(new Check(quota, ACME, 1))).join();
    assertThat(redis.commands().get(key + ":c")).isEqualTo(value);
    assertThat(redis.commands().pttl(key + ":c")).isGreaterThan(Duration.ofDays(35).toMillis());
  }

  @Test
  void aCountWithoutASecondKeyCarriesOverToAnAnchorAndTakesRefunds() {
    CalendarQuota plain = (CalendarQuota) Parse.limits("5/month").get(0);
    Counter quota = new Counter("test", plain);
    long receipt =
        store
            .decide(List.of(new Check(quota.withoutClosedPeriod(), ACME, 3)))
            .join()
            .get(0)
            .receipt();
    assertThat(keys()).hasSize(1);
    clock.advanceMicros(2_000_000);
    LocalDateTime now =
        LocalDateTime.ofInstant(Instant.ofEpochSecond(clock.nowMicros() / 1_000_000), plain.zone());
    Counter anchored = quota.under(plain.anchoredAt(BillingAnchor.at(now)));
    store.decide(List.of(new Check(anchored, ACME, 1))).join();
    assertThat(
            store
                .decide(List.of(new Check(quota, ACME, Check.Action.ADJUST, -3, receipt)))
                .join()
                .get(0)
                .used(plain))
        .isEqualTo(1);
  }

  @Test
  void oneKeyAtATimeAQuotaCountsButClosesNoPeriod() {
    Counter quota = new Counter("test", Parse.limits("5/month").get(0));
    List<Check> checks = List.of(new Check(quota, ACME, 3));
    CompletableFuture<List<CheckResult>> first = new CompletableFuture<>();
    new KeyByKey(checks, first, store::decide).proceed();
    clock.advanceMicros(first.join().get(0).resetMicros());

    CompletableFuture<List<CheckResult>> second = new CompletableFuture<>();
    new KeyByKey(checks, second, store::decide).proceed();
    assertThat(second.handle((results, failure) -> failure).join())
        .isInstanceOfSatisfying(
            StoreException.class, failure -> assertThat(failure.mayHaveRun()).isFalse());
    assertThat(
            store
                .decide(List.of(Check.readingClosed(quota, ACME)))
                .join()
                .get(0)
                .used(quota.limit()))
        .isEqualTo(3);
  }

  private List<String> keys() {
    return redis.commands().keys(prefix + ":*").stream()
        .filter(key -> !key.endsWith("layout"))
        .sorted()
        .toList();
  }
}
