package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.not;
import static org.hamcrest.Matchers.sameInstance;

import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.FaultyProxy;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisServer;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
class OutageTest {

  private static final String SETTINGS =
      """
      logging.level.dev.ratelimit: info
      ratelimit:
        redis.timeout: 500ms
        policies:
          local: { paths: /local, limits: 3/day }
          open: { paths: /open, limits: 1/day, on-store-failure: allow }
          strict: { paths: /strict, limits: 10000/365d, on-store-failure: deny }
          wide: { limits: 10000/365d }
          slot: { limits: 1 concurrent }
      """;

  @Configuration(proxyBeanMethods = false)
  static class WrappedFactory {
    @Bean(defaultCandidate = false)
    RedisConnectionFactory rateLimitRedisConnectionFactory(LettuceConnectionFactory boots) {
      return (RedisConnectionFactory)
          new ProxyFactory(RedisConnectionFactory.class, new SingletonTargetSource(boots))
              .getProxy();
    }

    @Bean
    LettuceConnectionFactory redisConnectionFactory(Environment settings) {
      return new LettuceConnectionFactory(
          RedisServer.HOST, settings.getRequiredProperty("spring.data.redis.port", Integer.class));
    }
  }

  @AutoClose private final RedisServer redis = new RedisServer();

  @Test
  void withoutRedisTheApplicationStartsAndEachFailurePolicyHolds(CapturedOutput log) {
    try (App app = start(redis.port(), "")) {
      assertThat(app.statuses(4, "/local")).containsExactly(200, 200, 200, 429);
      assertThat(app.statuses(3, "/open")).containsOnly(200);
      assertThat(app.send("/open").header("X-RateLimit-Limit")).isNull();
      App.Reply denied = app.send("/strict");
      assertThat(denied.status()).isEqualTo(503);
      assertThat(denied.body()).contains("temporary-reduced-capacity", "[\"strict\"]");
      assertThat(app.limiter().tryAcquire("strict", "a").outcome())
          .isEqualTo(Outcome.STORE_UNAVAILABLE);
      assertThat(app.send("/actuator/health").status()).isEqualTo(200);
      assertThat(Meters.of(app).degraded()).isTrue();
      assertThat(Meters.of(app).failures("connection")).isPositive();

      redis.start();
      Meters.of(app).awaitRecovery();
      assertThat(app.send("/strict").remaining()).isEqualTo(9_999);
      assertThat(log.getAll())
          .containsOnlyOnce("Redis is not counting")
          .containsOnlyOnce("Redis is counting again");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void countingGoesOnAfterARestart(String client) {
    try (App app = start(redis.start().port(), "spring.data.redis.client-type: " + client)) {
      assertThat(app.send("/local").status()).isEqualTo(200);
      redis.stop();
      // The call that finds Redis gone may have run, and so is not charged again.
      assertThat(app.send("/open").status()).isEqualTo(200);
      assertThat(app.send("/local").status()).isEqualTo(200);
      redis.start();
      Meters.of(app).awaitRecovery();
      assertThat(app.statuses(3, "/local"))
          .as("less what passed in the outage")
          .containsExactly(200, 200, 429);
    }
  }

  @Test
  @Tag("slow")
  void requestsDuringAFreezeAreChargedOnceAfterwards() {
    try (RedisServer process = RedisServer.process();
        App app = start(process.port(), "")) {
      app.limiter().tryAcquire("wide", "acme", 100);
      process.freeze();
      assertThat(Concurrently.run(5_000, 50, i -> app.limiter().tryAcquire("wide", "acme")))
          .allMatch(Decision::allowed);
      assertThat(Meters.of(app).failures("timeout"))
          .as("requests that waited at all")
          .isBetween(1.0, 52.0);
      // A call that left late, as this JVM stalled, has a whole timeout from then. That has passed
      // when the second probe from now fails, since it begins after the first has.
      awaitFailedProbe(app);
      awaitFailedProbe(app);
      process.thaw();
      Meters.of(app).awaitRecovery();
      assertThat(app.limiter().tryAcquire("wide", "acme", 0).remaining())
          .as("but for the calls in flight")
          .isBetween(4_900L, 4_950L);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  @Tag("slow")
  void swallowedTrafficIsAnOutageAlsoBeforeTheFirstConnection(String client) throws IOException {
    try (FaultyProxy proxy = new FaultyProxy(redis.start())) {
      proxy.set(FaultyProxy.Mode.SWALLOW);
      try (App app =
          start(proxy.port(), "spring.data.redis: { timeout: 1m, client-type: " + client + " }")) {
        for (int outage = 0; outage < 2; outage++) {
          proxy.set(FaultyProxy.Mode.SWALLOW);
          assertThat(app.statuses(10, "/strict")).containsOnly(503);
          proxy.set(FaultyProxy.Mode.FORWARD);
          Meters.of(app).awaitRecovery();
          assertThat(app.send("/strict").remaining()).isEqualTo(9_999 - outage);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aCallWhoseReplyIsLostIsNotSentAgain(String client) throws IOException {
    try (FaultyProxy proxy = new FaultyProxy(redis.start());
        App app = start(proxy.port(), "spring.data.redis.client-type: " + client)) {
      proxy.set(FaultyProxy.Mode.CUT_NEXT_REPLY);
      assertThat(app.limiter().tryAcquire("wide", "acme", 100).allowed()).isTrue();
      Meters.of(app).awaitRecovery();
      assertThat(app.limiter().tryAcquire("wide", "acme", 0).remaining()).isEqualTo(9_900);
    }
  }

  @Test
  void aFactoryOfAnotherKindIsUsedAsItIs() {
    try (App app = App.onRedis(redis.start().port(), "outage", SETTINGS, WrappedFactory.class)) {
      app.limiter().tryAcquire("wide", "acme", 100);
      redis.commands().scriptFlush();
      assertThat(app.limiter().tryAcquire("wide", "acme", 100).remaining()).isEqualTo(9_800);
      assertThat(Meters.of(app).fallbacks()).isZero();
    }
  }

  @Test
  void aUserWithoutTimeIsToldOfTheApplicationClock(CapturedOutput log) {
    AclSetuserArgs rights =
        AclSetuserArgs.Builder.on()
            .addPassword("pw")
            .allKeys()
            .allCommands()
            .removeCommand(CommandType.TIME);
    redis.start().commands().aclSetuser("limiter", rights);
    String login = "spring.data.redis: { username: limiter, password: pw, database: 3 }\n";
    try (App app = start(redis.port(), login)) {
      assertThat(Meters.of(app).failures("denied")).isPositive();
      assertThat(log.getAll()).contains("ratelimit.redis.clock=application");
    }
    try (App app = start(redis.port(), login + "ratelimit.redis.clock: application")) {
      assertThat(app.send("/strict").status()).isEqualTo(200);
      assertThat(redis.info("keyspace", "db3:keys=")).isPositive();
    }
  }

  @Test
  void aPermitReleasedDuringAnOutageIsFreeAfterIt() {
    try (RedisServer process = RedisServer.process();
        App app = start(process.port(), "")) {
      try (Permit permit = app.limiter().acquire("slot", "acme")) {
        assertThat(permit.allowed()).isTrue();
        process.freeze();
      }
      assertThat(Meters.of(app).degraded()).isTrue();
      process.thaw();
      Meters.of(app).awaitRecovery();
      await()
          .atMost(Duration.ofSeconds(2))
          .until(() -> app.limiter().peek("slot", "acme").allowed());
    }
  }

  @Test
  void anInterruptedThreadIsStillCounted() {
    try (App app = start(redis.start().port(), "")) {
      Thread.currentThread().interrupt();
      Decision decision = app.limiter().tryAcquire("strict", "acme");
      assertThat(Thread.interrupted()).isTrue();
      assertThat(decision.remaining()).isEqualTo(9_999);
    }
  }

  /** Each failure replaces the engine's record of the outage. */
  private static void awaitFailedProbe(App app) {
    Engine engine = app.bean(Engine.class);
    await().until(engine::outage, not(sameInstance(engine.outage())));
  }

  private static App start(int port, String more) {
    return App.onRedis(port, "outage", SETTINGS + more, App.Anything.class);
  }
}
