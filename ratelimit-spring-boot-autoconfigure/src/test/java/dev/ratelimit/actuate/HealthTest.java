package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Service;

class HealthTest {
  private static final String SETTINGS =
      """
      management.endpoint.health.show-details: always
      ratelimit.tiers.free: 100/min
      """;

  @Service
  static class Sessions {
    Sessions(StringRedisTemplate unused) {}
  }

  @Test
  void anOutageIsShownButLeavesTheNodeInService() {
    try (RedisServer redis = new RedisServer().start();
        App app = App.onRedis(redis.port(), "shop", SETTINGS, App.Anything.class)) {
      assertThat(app.send("/actuator/health/rateLimit").body())
          .contains("\"status\":\"UP\"", "\"degraded\":false", "\"keyPrefix\":\"shop\"");

      redis.stop();
      app.send("/api");

      App.Reply all = app.send("/actuator/health");
      assertThat(all.status()).isEqualTo(200);
      assertThat(JsonPath.<String>read(all.body(), "$.status")).isEqualTo("UP");
      assertThat(JsonPath.<String>read(all.body(), "$.components.rateLimit.status"))
          .isEqualTo("DEGRADED");
      assertThat(JsonPath.<Map<String, Object>>read(all.body(), "$.components.rateLimit.details"))
          .containsEntry("cause", "connection")
          .containsKeys("since", "error", "mend");
      assertThat(app.send("/actuator/health/rateLimit").status()).isEqualTo(200);

      redis.start();
      await()
          .until(() -> app.send("/actuator/health/rateLimit").body().contains("\"status\":\"UP\""));
    }
  }

  @Test
  void anApplicationThatUsesRedisItselfKeepsBootsIndicator() {
    try (RedisServer absent = new RedisServer();
        App app = App.onRedis(absent.port(), "shop", SETTINGS, Sessions.class)) {
      App.Reply health = app.send("/actuator/health");
      assertThat(health.status()).isEqualTo(503);
      assertThat(health.body()).contains("\"redis\":{", "\"rateLimit\":{");
    }
  }

  @Test
  void anEvictionPolicyIsShownButLeavesHealthUp() {
    try (RedisServer redis = RedisServer.process("maxmemory 1gb", "maxmemory-policy allkeys-lru");
        App app = App.onRedis(redis.port(), "shop", Operator.WRITABLE + SETTINGS)) {
      assertThat(app.send("/actuator/health/rateLimit").body())
          .contains("\"status\":\"UP\"", "\"evictionPolicy\":\"allkeys-lru\"", "noeviction");
      assertThat(new Operator(app).<String>overview("$.store.evictionPolicy"))
          .isEqualTo("allkeys-lru");
    }
  }

  @Test
  void theIndicatorCanBeTurnedOff() {
    try (App app = App.start(SETTINGS + "management.health.ratelimit.enabled: false")) {
      assertThat(app.send("/actuator/health").body()).contains("ping").doesNotContain("rateLimit");
    }
  }
}
