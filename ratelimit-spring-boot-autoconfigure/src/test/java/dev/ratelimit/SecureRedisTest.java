package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisCertificate;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisSentinels;
import dev.ratelimit.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** TLS, and the user that the documentation gives, on every topology and with both clients. */
@ExtendWith(OutputCaptureExtension.class)
class SecureRedisTest {
  private static final String SETTINGS =
      """
      spring.data.redis: { username: ratelimit, password: change-me }
      ratelimit.defaults.on-store-failure: deny
      ratelimit.policies:
        plain: { limits: "5/day, 9/month, 3 concurrent" }
        counter: { limits: 5/day, algorithm: sliding-window-counter }
        log: { limits: 5/day, algorithm: sliding-window-log, ban: { after: 1, within: 1m, duration: 1h } }
      """;

  @Test
  void standalone() throws IOException {
    try (RedisServer redis = RedisServer.withTls(users())) {
      countsWithBothClients(redis.servicePort(), "spring.data.redis.database: 2\n");
      assertThat(redis.info("keyspace", "db2:keys=")).isPositive();
    }
  }

  @Test
  @Tag("slow")
  void sentinel() throws IOException {
    try (RedisSentinels redis = new RedisSentinels(true, users())) {
      countsWithBothClients(0, redis.settings());
    }
  }

  @Test
  @Tag("slow")
  void cluster() throws IOException {
    try (RedisCluster redis = new RedisCluster(true, users())) {
      countsWithBothClients(0, redis.settings());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void anUntrustedCertificateAndAWrongPasswordAreNamed(String client, CapturedOutput log)
      throws IOException {
    String settings = SETTINGS + "spring.data.redis.client-type: " + client + "\n";
    try (RedisServer redis = RedisServer.withTls(users())) {
      try (App app =
          App.onRedis(
              redis.servicePort(), "shop", settings + "spring.data.redis.ssl.enabled: true")) {
        assertThat(Meters.of(app).failures("tls")).isEqualTo(1);
      }
      try (App app =
          App.onRedis(redis.port(), "shop", settings.replace("change-me", "s3cret-typo"))) {
        assertThat(Meters.of(app).failures("denied")).isEqualTo(1);
      }
      assertThat(log.getAll())
          .contains("spring.data.redis.ssl", "Check the password")
          .doesNotContain("s3cret-typo");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"zadd", "zrem", "ltrim"})
  void aUserThatLacksOneCommandIsOneOutageThatChargesNothing(String command, CapturedOutput log)
      throws IOException {
    try (RedisServer redis = RedisServer.process(users()[0] + " -" + command);
        App app = App.onRedis(redis.port(), "shop", SETTINGS)) {
      assertThat(app.limiter().tryAcquire("plain", "acme").outcome())
          .isEqualTo(Decision.Outcome.STORE_UNAVAILABLE);
      await().until(() -> redis.info("commandstats", "cmdstat_evalsha:calls=") > 3);
      assertThat(log.getAll())
          .containsOnlyOnce("Redis is not counting")
          .containsIgnoringCase("may not run " + command);
      assertThat(Meters.of(app).degraded()).isTrue();
      assertThat(redis.commands().dbsize()).isZero();
    }
  }

  private static void countsWithBothClients(int port, String topology) {
    for (String client : List.of("lettuce", "jedis")) {
      String settings =
          SETTINGS
              + topology
              + RedisCertificate.trusted()
              + "spring.data.redis.client-type: "
              + client;
      try (App app = App.onRedis(port, "shop", settings)) {
        for (String policy : List.of("plain", "counter", "log")) {
          app.limiter().tryAcquire(policy, client);
          try (Permit permit = app.limiter().acquire(policy, new Caller(client, null), 3)) {
            permit.settle(1);
          }
          assertThat(app.limiter().tryAcquire(policy, client, 3).allowed()).as(policy).isTrue();
          assertThat(app.limiter().tryAcquire(policy, client).outcome())
              .isIn(Decision.Outcome.LIMITED, Decision.Outcome.BANNED);
        }
        assertThat(Meters.of(app).fallbacks()).isZero();
      }
    }
  }

  /** The default user cannot run scripts, so only the documented one can have counted. */
  private static String[] users() throws IOException {
    String documented =
        Files.readAllLines(Path.of("../docs/reference/redis.md")).stream()
            .filter(line -> line.startsWith("ACL SETUSER "))
            .findFirst()
            .orElseThrow();
    return new String[] {
      documented.replace("ACL SETUSER", "user"), "user default on nopass ~* &* +@all -eval -evalsha"
    };
  }
}
