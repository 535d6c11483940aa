package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.RedisServer;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.stereotype.Service;

/**
 * Pins what format 1 stores. Later releases must read these keys and values, so a failure here
 * calls for a migration, not for new expectations.
 */
class StoredFormatTest {

  private static final String SETTINGS =
      """
      ratelimit.redis.clock: application
      ratelimit.tiers.free: 100/min
      ratelimit.policies.odd-rate.limits: 7/min
      """;

  private static final Map<String, String> STORED =
      Map.of(
          "shop:1:PAoRBeRLxWbB9S",
          "177245400000000030",
          "shop:1:lkC8ybZkn2fHez",
          "177245281714285770.1",
          "shop:1:tyXxvQpLWvWo31",
          "177245282400000012");

  @Service
  static class Mail {
    @RateLimited(value = "3/hour", key = "#email")
    void send(String email) {}
  }

  @Test
  void writesFormatOne() {
    try (RedisServer redis = new RedisServer().start();
        App app = App.onRedis(redis.port(), "shop", SETTINGS, App.FrozenTime.class, Mail.class)) {
      redis.commands().flushall();
      app.limiter().tryAcquire("plan", "acme", 40);
      app.limiter().tryAcquire("odd-rate", "acme", 2);
      app.bean(Mail.class).send("a@example.com");
      assertThat(
              redis.commands().keys("*").stream()
                  .collect(Collectors.toMap(key -> key, redis.commands()::get)))
          .isEqualTo(STORED);
    }
  }

  @Test
  void readsFormatOne() {
    try (RedisServer redis = new RedisServer().start();
        App app = App.onRedis(redis.port(), "shop", SETTINGS, App.FrozenTime.class)) {
      redis.commands().mset(STORED);
      assertThat(app.limiter().tryAcquire("plan", "acme", 0).remaining()).isEqualTo(60);
      assertThat(app.limiter().tryAcquire("odd-rate", "acme", 0).remaining()).isEqualTo(5);
    }
  }
}
