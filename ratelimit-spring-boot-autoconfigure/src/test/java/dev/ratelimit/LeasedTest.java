package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Nodes;
import dev.ratelimit.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class LeasedTest {
  private static final String POLICIES =
      """
      ratelimit.policies:
        bucket: { limits: 20000/day }
        window: { limits: 20000/hour, algorithm: fixed-window }
        counter: { limits: 20000/hour, algorithm: sliding-window-counter }
        quota: { limits: "20000/month, 50000/day" }
        slow: { limits: 100/min, algorithm: fixed-window }
        log: { limits: 10000/day, algorithm: sliding-window-log }
        held: { limits: "10000/day, 5 concurrent" }
      """;
  private static final String LEASED = "ratelimit.defaults.consistency: leased\n";
  private static final RedisServer REDIS = RedisServer.shared();

  @AutoClose private static final Nodes NODES = new Nodes(REDIS, 0, POLICIES);
  private static RateLimiter exact;

  @BeforeAll
  static void startFiveLeasingNodesAndAnExactOne() {
    IntStream.range(0, 5).forEach(i -> NODES.add(LEASED));
    exact = NODES.add("").limiter();
    NODES.awaitNodeCount(5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"bucket", "window", "counter", "quota"})
  void farFromTheLimitFewRequestsReachRedisAndUnusedPermitsGoBack(String policy) {
    long before = REDIS.scriptCalls();
    for (int i = 1; i <= 5_000; i++) {
      assertThat(limiter(0).tryAcquire(policy, "busy").remaining())
          .isBetween(19_000L - i, 21_000L - i);
    }
    assertThat(REDIS.scriptCalls() - before).isLessThan(500);
    assertThat(exact.peek(policy, "busy").remaining())
        .as("all were paid for")
        .isLessThanOrEqualTo(15_000);

    NODES.advance(Duration.ofSeconds(1));
    await().until(() -> exact.peek(policy, "busy").remaining() == 15_000);
  }

  @ParameterizedTest
  @CsvSource({"bucket, 20", "bucket, 90", "window, 20", "window, 90", "counter, 90", "quota, 90"})
  void twiceTheLimitOnFiveNodesAdmitsAlmostAllOfItAndNoMore(String policy, int percentToOne) {
    String caller = "greedy-" + percentToOne;
    List<Boolean> allowed =
        Concurrently.run(
            40_000,
            16,
            i ->
                limiter(i * 37 % 100 < percentToOne ? 0 : 1 + i / 100 % 4)
                    .tryAcquire(policy, caller)
                    .allowed());

    assertThat(Collections.frequency(allowed, true)).isBetween(19_600, 20_000);
  }

  @Test
  void aSlowCallerOnManyNodesIsNeverRefusedUnderItsLimit() {
    try (Nodes nodes = new Nodes(REDIS, 3, POLICIES + LEASED)) {
      Random random = new Random(5);
      for (int i = 0; i < 500; i++) {
        assertThat(nodes.get(random.nextInt(3)).limiter().tryAcquire("slow", "steady").allowed())
            .as("request %d", i)
            .isTrue();
        nodes.advance(Duration.ofMillis(600));
      }
    }
  }

  @Test
  void whatOneWindowPaidIsNotSpentInTheNext() {
    try (Nodes nodes = new Nodes(REDIS, 1, POLICIES + LEASED)) {
      RateLimiter limiter = nodes.get(0).limiter();
      nodes.advance(Duration.ofHours(1).minusMillis(1));
      IntStream.range(0, 3_000).forEach(i -> limiter.tryAcquire("window", "acme"));

      nodes.advance(Duration.ofMillis(1));
      assertThat(
              IntStream.range(0, 21_000)
                  .filter(i -> limiter.tryAcquire("window", "acme").allowed())
                  .count())
          .isBetween(19_900L, 20_000L);
    }
  }

  @Test
  void aNodesOwnPermitsDoNotStandInTheWayOfALargeCost() {
    IntStream.range(0, 1_000).forEach(i -> limiter(2).tryAcquire("quota", "bulk"));
    await().until(() -> exact.peek("quota", "bulk").remaining() < 19_000);

    assertThat(limiter(2).tryAcquire("quota", "bulk", 19_000).allowed()).isTrue();
  }

  @Test
  void leasesGoBackAtShutdown() {
    try (Nodes nodes = new Nodes(REDIS, 1, POLICIES)) {
      try (App leaving = nodes.add(LEASED)) {
        IntStream.range(0, 30_000)
            .forEach(i -> leaving.limiter().tryAcquire("quota", "caller-" + i % 300));
      }
      assertThat(
              IntStream.range(0, 300)
                  .mapToLong(i -> nodes.get(0).limiter().peek("quota", "caller-" + i).remaining()))
          .containsOnly(19_900L);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"log", "held"})
  void otherKindsStayExact(String policy) {
    IntStream.range(0, 999).forEach(i -> limiter(0).tryAcquire(policy, "acme", 10));

    assertThat(exact.tryAcquire(policy, "acme", 10).allowed()).isTrue();
    assertThat(exact.tryAcquire(policy, "acme").allowed()).isFalse();
    assertThat(
            NODES
                .get(0)
                .bean(MeterRegistry.class)
                .find("ratelimit.decisions")
                .tags("policy", policy, "source", "local")
                .counters())
        .isNotEmpty()
        .allMatch(counter -> counter.count() == 0);
  }

  @Test
  void aSettledCostIsChargedExactly() {
    for (int i = 0; i < 1_000; i++) {
      try (Permit permit = limiter(1).acquire("quota", new Caller("settler", null), 5)) {
        permit.settle(i % 2 == 0 ? 1 : 7);
      }
    }
    NODES.advance(Duration.ofSeconds(1));
    await().until(() -> exact.peek("quota", "settler").remaining() == 16_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"leased", "async"})
  void requestsThatAnotherPolicyRefusesOrThatDoNotCountCostALeaseNothing(String consistency) {
    String prefix = RedisServer.freshPrefix();
    String settings =
        """
        ratelimit.policies:
          plan: { paths: /**, key: global, limits: 100000/month, count-status: 200, consistency: %s }
          few: { paths: /actual, key: global, limits: 200/day }
        """;
    try (App observer = App.onRedis(REDIS.port(), prefix, settings.formatted("exact"))) {
      try (App app =
          App.onRedis(REDIS.port(), prefix, settings.formatted(consistency), Actual.class)) {
        assertThat(app.statuses(300, "/actual")).filteredOn(status -> status == 200).hasSize(200);
        assertThat(app.statuses(100, "/missing")).containsOnly(404);
      }
      assertThat(observer.limiter().peek("plan", "anyone").remaining()).isEqualTo(99_800);
    }
  }

  @RestController
  static class Actual {
    @GetMapping("/actual")
    String answer() {
      return "ok";
    }
  }

  private static RateLimiter limiter(int node) {
    return NODES.get(node).limiter();
  }
}
