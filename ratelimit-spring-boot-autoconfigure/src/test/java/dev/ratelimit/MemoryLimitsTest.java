package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Contexts;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisServer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryLimitsTest {
  private static final String SETTINGS =
      """
      ratelimit.policies:
        plan:
          paths: /**
          key: header:X-Id
          limits: 10/day
          costs: [ { paths: /all, cost: 10 }, { paths: /six, cost: 6 } ]
          ban: { after: 3, within: 1h, duration: 1h }
        slot: { limits: 1 concurrent }
      """;

  @Test
  @Tag("slow")
  void idleExhaustedAndBannedCallersAndAHeldPermitOutlastACrowd() {
    try (RedisServer redis = RedisServer.process();
        App app = App.onRedis(redis.port(), "shop", SETTINGS, App.Anything.class)) {
      for (int i = 0; i < 10; i++) {
        assertThat(app.statuses(2, "/all", "X-Id", "refused-" + i)).containsExactly(200, 429);
      }
      for (int i = 10; i < 15; i++) {
        assertThat(app.statuses(6, "/six", "X-Id", "refused-" + i)).containsOnlyOnce(200);
      }
      redis.stop();

      try (Permit permit = app.limiter().acquire("slot", "acme")) {
        assertThat(permit.allowed()).isTrue();
        for (int i = 0; i < 300_000; i++) {
          app.limiter().tryAcquire("plan", "passer-by-" + i);
        }

        for (int i = 0; i < 15; i++) {
          assertThat(app.send("/one", "X-Id", "refused-" + i).status()).isEqualTo(429);
        }
        assertThat(app.limiter().peek("slot", "acme").allowed()).isFalse();
        assertThat(Meters.of(app).dropped("count")).isGreaterThanOrEqualTo(50_000);
      }
    }
  }

  @Test
  void copiesOfWhatRedisHasCountedStayWithinMaxSize() {
    try (App app = App.onRedis(SETTINGS + "ratelimit.memory.max-size: 16KB")) {
      for (int i = 0; i < 200; i++) {
        app.limiter().tryAcquire("plan", "caller-" + i);
      }

      Meters meters = Meters.of(app);
      assertThat(meters.gauge("ratelimit.memory.size")).isBetween(8_192.0, 16_384.0);
      assertThat(meters.dropped("copy")).isGreaterThan(100);
      assertThat(meters.dropped("count")).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "64", "-1MB", "lots", "25%"})
  void aBadMaxSizeStopsStartUpAndIsNamed(String size) {
    assertThat(Contexts.startUpError(Contexts.with("ratelimit.memory.max-size=" + size)))
        .contains("ratelimit.memory.max-size");
  }
}
