package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Several applications on one Redis. */
class FleetTest {

  private static final String PLANS =
      """
      ratelimit:
        tiers: { free: 100/day, pro: 2000/day }
        api-keys:
          acme: { key: acme-key, tier: pro }
          solo: { key: solo-key, tier: free }
          duo: { key: duo-key, tier: pro }
      """;

  @RestController
  static class Reports {
    @GetMapping("/report")
    @RateLimited(cost = 10)
    @RateLimited("20/day")
    String report() {
      return "ok";
    }
  }

  private static List<App> nodes;

  @BeforeAll
  static void startFiveNodes() {
    String prefix = RedisServer.freshPrefix();
    nodes =
        IntStream.range(0, 5)
            .mapToObj(
                i ->
                    App.onRedis(
                        RedisServer.shared().port(),
                        prefix,
                        // One node runs on Jedis, and one has a clock that is months off.
                        PLANS + "spring.data.redis.client-type: " + (i == 0 ? "jedis" : "lettuce"),
                        App.Anything.class,
                        Reports.class,
                        i == 1 ? App.FrozenTime.class : Reports.class))
            .toList();
  }

  @AfterAll
  static void stop() {
    nodes.forEach(App::close);
  }

  @Test
  void concurrentLoadOnAllNodesAdmitsExactlyEachPlan() {
    List<String> outcomes =
        Concurrently.run(
            3_000,
            64,
            i -> {
              String key = i % 6 == 0 ? "solo-key" : "acme-key";
              return key + " " + nodes.get(i % 5).send("/api", "X-API-Key", key).status();
            });
    Map<String, Long> counts =
        outcomes.stream().collect(Collectors.groupingBy(o -> o, Collectors.counting()));
    assertThat(counts)
        .isEqualTo(
            Map.of(
                "solo-key 200",
                100L,
                "solo-key 429",
                400L,
                "acme-key 200",
                2_000L,
                "acme-key 429",
                500L));
  }

  @Test
  void anAnnotationsRefusalsCostThePlanNothing() {
    assertThat(
            Concurrently.run(
                300, 64, i -> nodes.get(i % 5).send("/report", "X-API-Key", "duo-key").status()))
        .filteredOn(status -> status == 200)
        .hasSize(20);
    assertThat(nodes.get(2).limiter().tryAcquire("plan", new Caller("duo", "pro"), 0).remaining())
        .isEqualTo(1_800);
  }

  @Test
  void fourHundredConcurrentCallsOnOneKeyAllReachRedis() {
    assertThat(Concurrently.run(400, 400, i -> nodes.get(3).limiter().tryAcquire("plan", "hot")))
        .filteredOn(Decision::allowed)
        .hasSize(100);
    assertThat(Meters.of(nodes.get(3)).fallbacks()).isZero();
  }

  @Test
  void anotherApplicationHasItsOwnCounts() {
    nodes.get(2).limiter().tryAcquire("plan", "shared", 100);
    try (App other = App.onRedis(PLANS)) {
      assertThat(other.limiter().tryAcquire("plan", "shared").remaining()).isEqualTo(99);
    }
  }
}
