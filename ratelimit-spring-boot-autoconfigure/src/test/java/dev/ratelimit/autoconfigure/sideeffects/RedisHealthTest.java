package dev.ratelimit.autoconfigure.sideeffects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.RedisServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** Boot's Redis indicator, while the application's Redis is down. */
class RedisHealthTest {

  private static final String SETTINGS =
      """
      management.endpoint.health.show-details: always
      management.endpoint.health.probes.enabled: true
      logging.level.org.springframework.boot.data.redis: error
      ratelimit.tiers.free: 100/min
      """;

  private final RedisServer absent = new RedisServer();

  @AfterEach
  void releasePort() {
    absent.close();
  }

  @Test
  void aGroupThatIncludesRedisFollowsIt() {
    try (App app =
        start("management.endpoint.health.group.readiness.include: readinessState,redis")) {
      assertThat(app.send("/actuator/health/readiness").status()).isEqualTo(503);
      assertThat(app.send("/actuator/health/liveness").status()).isEqualTo(200);
      absent.start();
      await().until(() -> app.send("/actuator/health/readiness").status() == 200);
    }
  }

  @Test
  void aGroupThatExcludesRedisStartsAndHealthStaysUp() {
    try (App app = start("management.endpoint.health.group.local.exclude: redis")) {
      assertThat(app.send("/actuator/health/local").status()).isEqualTo(200);
      assertThat(app.send("/actuator/health").status()).isEqualTo(200);
    }
  }

  record OnDemand(ObjectProvider<StringRedisTemplate> redis) {}

  @Lazy
  record NotYetCreated(StringRedisTemplate redis) {}

  static class OwnContainer {
    @Bean
    RedisMessageListenerContainer messages(RedisConnectionFactory factory) {
      RedisMessageListenerContainer container = new RedisMessageListenerContainer();
      container.setConnectionFactory(factory);
      return container;
    }
  }

  static class OwnIndicator {
    @Bean
    HealthIndicator redisHealthIndicator() {
      return () -> Health.down().build();
    }
  }

  @ParameterizedTest
  @ValueSource(
      classes = {OnDemand.class, NotYetCreated.class, OwnContainer.class, OwnIndicator.class})
  void everyOwnUseOfRedisKeepsTheIndicator(Class<?> bean) {
    try (App app = start("", bean)) {
      assertThat(app.send("/actuator/health/redis").status()).isEqualTo(503);
    }
  }

  @Test
  void lazyInitializationLeavesHealthUp() {
    try (App app = start("spring.main.lazy-initialization: true")) {
      assertThat(app.send("/actuator/health").status()).isEqualTo(200);
    }
  }

  static class RedisForLimits {
    @Bean(defaultCandidate = false)
    LettuceConnectionFactory rateLimitRedisConnectionFactory(@Value("${limits.port}") int port) {
      return new LettuceConnectionFactory(RedisServer.HOST, port);
    }
  }

  @Test
  void theLimitersOwnRedisIsNoPartOfTheIndicator() {
    try (App app =
        App.onRedis(
            SETTINGS + "limits.port: " + absent.port(), RedisForLimits.class, OnDemand.class)) {
      assertThat(app.send("/actuator/health").status()).isEqualTo(200);
      assertThat(
              JsonPath.<String>read(app.send("/actuator/health/redis").body(), "$.details.version"))
          .isNotEmpty();
    }
  }

  private App start(String settings, Class<?>... beans) {
    return App.onRedis(absent.port(), "shop", SETTINGS + settings, beans);
  }
}
