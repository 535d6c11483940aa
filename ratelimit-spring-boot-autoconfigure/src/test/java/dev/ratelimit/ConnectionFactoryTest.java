package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.store.RedisStores;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisServer;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.config.annotation.RefreshScope;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/**
 * The limiter uses the application's connection settings, and leaves no trace in its Redis client.
 */
class ConnectionFactoryTest {

  private static final String SETTINGS =
      """
      spring.main.web-application-type: none
      ratelimit: { tiers.free: 5/day, defaults.on-store-failure: deny }
      """;

  @AutoClose private final RedisServer redis = RedisServer.process();

  /** Puts a proxy around Boot's own factory, as instrumentation does. */
  static class Proxied implements BeanPostProcessor {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      if (!(bean instanceof RedisConnectionFactory)) {
        return bean;
      }
      ProxyFactory proxy = new ProxyFactory(bean);
      proxy.setProxyTargetClass(true);
      return proxy.getProxy();
    }
  }

  @Configuration(proxyBeanMethods = false)
  static class Refreshable {
    @Bean
    @RefreshScope
    LettuceConnectionFactory connectionFactory(Environment environment) {
      return new LettuceConnectionFactory(
          RedisServer.HOST,
          environment.getRequiredProperty("spring.data.redis.port", Integer.class));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aProxiedFactoryLeadsToItsCluster(String client) {
    try (RedisCluster cluster = new RedisCluster(false);
        App app =
            App.onRedis(
                redis.port(),
                "shop",
                SETTINGS + cluster.settings() + "spring.data.redis.client-type: " + client,
                Proxied.class)) {
      assertThat(app.limiter().tryAcquire("plan", "acme").remaining()).isEqualTo(4);
      assertThat(cluster.masters())
          .anyMatch(master -> !master.commands().keys("shop:1:{ZG}*").isEmpty());
    }
  }

  @Test
  void aRefreshScopedFactoryIsFollowedToItsNewServer() {
    try (RedisServer next = RedisServer.process();
        App app = App.onRedis(redis.port(), "shop", SETTINGS, Refreshable.class)) {
      assertThat(app.limiter().tryAcquire("plan", "acme", 3).remaining()).isEqualTo(2);

      TestPropertyValues.of("spring.data.redis.port=" + next.port()).applyTo(app.context());
      app.bean(org.springframework.cloud.context.scope.refresh.RefreshScope.class).refreshAll();

      await().until(() -> app.limiter().peek("plan", "acme").remaining() == 5);
      assertThat(next.scriptCalls()).isPositive();
      assertThat(Meters.of(app).degraded()).isFalse();
    }
  }

  static class Observed implements ObservationHandler<Observation.Context> {
    private final List<String> names = new CopyOnWriteArrayList<>();

    @Override
    public void onStart(Observation.Context context) {
      names.add(context.getName());
    }

    @Override
    public boolean supportsContext(Observation.Context context) {
      return true;
    }
  }

  @Test
  void onlyTheApplicationsOwnCommandsAreObserved() {
    try (App app = App.onRedis(redis.port(), "shop", SETTINGS, Observed.class)) {
      assertThat(app.limiter().tryAcquire("plan", "acme").allowed()).isTrue();
      assertThat(app.bean(Observed.class).names).doesNotContain("lettuce");

      app.bean(StringRedisTemplate.class).opsForValue().get("own");
      assertThat(app.bean(Observed.class).names).contains("lettuce");
    }
  }

  @Test
  void aStaleTokenIsRetriedThroughOneCredentialsProvider() {
    redis.commands().configSet("requirepass", "fresh");
    AtomicReference<String> token = new AtomicReference<>("stale");
    AtomicInteger providers = new AtomicInteger();
    RedisCredentialsProviderFactory credentials =
        new RedisCredentialsProviderFactory() {
          @Override
          public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration servers) {
            providers.incrementAndGet();
            return RedisCredentialsProvider.from(
                () -> RedisCredentials.just("default", token.get()));
          }
        };
    LettuceConnectionFactory factory =
        new LettuceConnectionFactory(
            new RedisStandaloneConfiguration(RedisServer.HOST, redis.port()),
            LettuceClientConfiguration.builder()
                .redisCredentialsProviderFactory(credentials)
                .build());
    try (Store store = RedisStores.on(factory, "shop", null)) {
      Callable<Boolean> answers =
          () ->
              store
                  .sharedRecords()
                  .read(SharedRecords.RecordSet.TOP, SharedRecords.Snapshot.BLANK)
                  .handle((snapshot, failure) -> failure == null)
                  .join();

      await()
          .until(() -> !answers.call() && redis.info("stats", "total_connections_received:") > 3);
      token.set("fresh");
      await().until(answers);

      assertThat(providers).hasValue(1);
    }
  }
}
