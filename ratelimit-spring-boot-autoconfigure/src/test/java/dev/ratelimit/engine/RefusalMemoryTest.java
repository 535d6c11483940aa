package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.store.RedisStores;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Parse;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Remembered refusals, through an engine on real Redis. */
class RefusalMemoryTest {

  private final RedisServer redis = RedisServer.shared();
  private final FakeClock clock = new FakeClock();
  private final EngineListener silent = new EngineListener() {};
  private final Duration timeout = Duration.ofSeconds(10);
  private final Events events = new Events(event -> {});
  private final Tiers tiers = new Tiers(List.of("free", "pro"), "free");
  private final Policy policy =
      new Policy(
          "p",
          "p",
          Policy.Behavior.plain(
              Algorithm.TOKEN_BUCKET, OnStoreFailure.DENY, Consistency.EXACT, false),
          tiers,
          tier ->
              Parse.parser(Algorithm.TOKEN_BUCKET).parse(tier.equals("pro") ? "20/6s" : "5/6s"));
  private final Engine engine =
      new Engine(
          new Policies(
              tiers,
              policy.behavior(),
              ZoneOffset.UTC,
              List.of(policy),
              new ListedCallers(Set.of(), Set.of(), tiers)),
          new Stores(
              new StoreGuard(
                  RedisStores.on(redis.connectionFactory(), RedisServer.freshPrefix(), clock),
                  timeout,
                  silent,
                  events),
              new MemoryStore(clock, 10)),
          clock,
          new WaitingRoom(0, change -> {}),
          silent,
          events,
          Duration.ofHours(1));

  @AfterEach
  void close() {
    engine.close();
  }

  @Test
  void aRefusalIsRepeatedWithoutRedisForOneSecondAtMost() {
    charge("free", 5);
    assertThat(charge("free", 1).answers().get(0).source()).isEqualTo(Source.STORE);
    long calls = redis.scriptCalls();
    clock.advance(Duration.ofMillis(949));
    Ruling remembered = charge("free", 1);
    assertThat(remembered.answers().get(0).source()).isEqualTo(Source.LOCAL);
    assertThat(remembered.decision().retryAfter()).hasMillis(251);
    assertThat(redis.scriptCalls()).isEqualTo(calls);
    clock.advance(Duration.ofMillis(51));
    assertThat(charge("free", 1).answers().get(0).source()).isEqualTo(Source.STORE);
  }

  @Test
  void ofManyRequestsOneRenewsARefusal() {
    charge("free", 5);
    charge("free", 5);
    clock.advance(Duration.ofMillis(950));

    assertThat(Concurrently.run(64, 64, i -> charge("free", 5).answers().get(0).source()))
        .containsOnlyOnce(Source.STORE);
  }

  @Test
  void aRefusalEndsTheMomentThatTheCostFits() {
    charge("free", 5);
    clock.advance(Duration.ofMillis(700));
    assertThat(charge("free", 1).allowed()).isFalse();
    clock.advance(Duration.ofMillis(500));
    assertThat(charge("free", 1).allowed()).isTrue();
  }

  @Test
  void aRefusalSaysNothingAboutALowerCostOrAnotherTier() {
    charge("free", 3);
    assertThat(charge("free", 5).allowed()).isFalse();
    assertThat(charge("free", 2).allowed()).isTrue();
    assertThat(charge("pro", 5).allowed()).isTrue();
  }

  @Test
  void aRefundEndsARefusal() {
    Ruling paid = charge("free", 5);
    assertThat(charge("free", 1).allowed()).isFalse();
    engine.corrections().close(paid.payments(), payment -> Refund.UNUSED).await();
    assertThat(charge("free", 1).allowed()).isTrue();
  }

  private Ruling charge(String tier, long cost) {
    return engine.charge(List.of(policy.charge(new Caller("acme", tier), cost)), Terms.HOLD);
  }
}
