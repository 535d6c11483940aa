package dev.ratelimit.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Contexts;
import dev.ratelimit.testing.RedisServer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The limiter beside the rest of an application. */
class WiringTest {

  private static final String PLAN = "ratelimit.tiers.free: 2/day\n";

  @Configuration(proxyBeanMethods = false)
  static class TwoFactories {
    @Bean
    LettuceConnectionFactory first() {
      return RedisServer.shared().connectionFactory();
    }

    @Bean
    LettuceConnectionFactory second() {
      return RedisServer.shared().connectionFactory();
    }

    /** Boot's own reactive templates cannot choose between two factories. */
    @Bean
    ReactiveStringRedisTemplate reactiveRedisTemplate(LettuceConnectionFactory first) {
      return new ReactiveStringRedisTemplate(first);
    }

    @Bean
    ReactiveStringRedisTemplate reactiveStringRedisTemplate(LettuceConnectionFactory first) {
      return new ReactiveStringRedisTemplate(first);
    }

    @Bean
    StringRedisTemplate redisTemplate(LettuceConnectionFactory first) {
      return new StringRedisTemplate(first);
    }
  }

  @Configuration(proxyBeanMethods = false)
  static class OwnFactory {
    @Bean(defaultCandidate = false)
    LettuceConnectionFactory rateLimitRedisConnectionFactory() {
      return RedisServer.shared().connectionFactory();
    }
  }

  record Sessions(StringRedisTemplate redis) {}

  @Test
  void withNothingToLimitRedisIsNeverAsked() {
    try (RedisServer redis = new RedisServer().start()) {
      double before = redis.info("stats", "total_connections_received:");
      try (App app = App.onRedis(redis.port(), "idle", "", App.Anything.class)) {
        assertThat(app.send("/").header("X-RateLimit-Limit")).isNull();
        assertThat(app.send("/actuator/health").status()).isEqualTo(200);
      }
      assertThat(redis.info("stats", "total_connections_received:")).isEqualTo(before);
    }
  }

  @Test
  void itEnforcesBesideTwoFactoriesAndInsideARedisTransaction() {
    try (App app =
        App.onRedis(PLAN + "ratelimit.defaults.on-store-failure: deny", TwoFactories.class)) {
      StringRedisTemplate redis = app.bean(StringRedisTemplate.class);
      List<Boolean> allowed =
          redis.execute(
              new SessionCallback<>() {
                @Override
                public <K, V> List<Boolean> execute(RedisOperations<K, V> admin) {
                  admin.multi();
                  List<Boolean> result =
                      Stream.generate(() -> app.limiter().tryAcquire("plan", "a").allowed())
                          .limit(3)
                          .toList();
                  admin.discard();
                  return result;
                }
              });
      assertThat(allowed).containsExactly(true, true, false);
    }
  }

  @Test
  void anApplicationThatUsesRedisItselfKeepsBootsHealthIndicator() {
    try (RedisServer absent = new RedisServer();
        App app =
            App.onRedis(
                absent.port(),
                "own",
                PLAN + "logging.level.org.springframework.boot.data.redis: error",
                Sessions.class)) {
      assertThat(app.send("/actuator/health").status()).isEqualTo(503);
    }
  }

  @Test
  void limitsCanHaveARedisOfTheirOwn() {
    try (RedisServer absent = new RedisServer();
        App app =
            App.onRedis(
                absent.port(),
                RedisServer.freshPrefix(),
                PLAN + "ratelimit.defaults.on-store-failure: deny",
                OwnFactory.class)) {
      assertThat(app.limiter().tryAcquire("plan", "a").remaining()).isEqualTo(1);
      assertThat(app.bean(LettuceConnectionFactory.class).getPort()).isEqualTo(absent.port());
    }
  }

  @Test
  void lazyInitializationChangesNothing() {
    String lazy = "spring.main.lazy-initialization: true\n";
    try (App app = App.onRedis(PLAN + lazy, App.Anything.class)) {
      assertThat(app.statuses(3, "/")).containsExactly(200, 200, 429);
    }
    assertThatThrownBy(
            () ->
                App.start(lazy + "ratelimit.tiers.free: often\nlogging.level.root: 'off'").close())
        .hasRootCauseInstanceOf(InvalidSettingException.class);
  }

  @Test
  void itWorksWithoutTheOptionalDependencies() {
    Contexts.with("ratelimit.tiers.free=1/day")
        .withClassLoader(
            new FilteredClassLoader(
                "jakarta.servlet", "io.micrometer.core", "org.springframework.boot.actuate"))
        .run(
            context ->
                assertThat(context.getBean(RateLimiter.class).tryAcquire("plan", "a").remaining())
                    .isZero());
  }

  @Test
  void aNamelessApplicationGetsAPrefixOfItsOwn() {
    try (App app =
        App.onRedis(
            RedisServer.shared().port(),
            "",
            PLAN + "management.endpoints.web.exposure.include: ratelimit")) {
      assertThat(app.send("/actuator/ratelimit").body())
          .containsPattern("\"keyPrefix\":\"app-\\p{XDigit}{8}\"");
    }
  }
}
