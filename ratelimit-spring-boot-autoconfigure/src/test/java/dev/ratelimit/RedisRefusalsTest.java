package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A Redis that answers, but will not count. */
@ExtendWith(OutputCaptureExtension.class)
@ParameterizedClass
@ValueSource(strings = {"lettuce", "jedis"})
class RedisRefusalsTest {
  private static final String SETTINGS =
      "ratelimit.policies.strict: { paths: /**, limits: 100/day, on-store-failure: deny }\n";

  @AutoClose private final RedisServer redis = RedisServer.process("lua-time-limit 50");
  private final String client;
  private CapturedOutput log;

  RedisRefusalsTest(String client) {
    this.client = client;
  }

  @BeforeEach
  void capture(CapturedOutput output) {
    log = output;
  }

  @Test
  void outOfMemory() {
    isAnOutage(
        "out_of_memory",
        "Raise Redis's maxmemory",
        () -> redis.commands().configSet("maxmemory", "1"),
        () -> redis.commands().configSet("maxmemory", "0"));
  }

  @Test
  void aReadOnlyReplica() {
    try (RedisServer absent = new RedisServer()) {
      isAnOutage(
          "read_only",
          "at the master",
          () -> redis.commands().replicaof(RedisServer.HOST, absent.port()),
          () -> redis.commands().replicaofNoOne());
    }
  }

  @Test
  void aMasterThatWaitsForReplicas() {
    isAnOutage(
        "read_only",
        "min-replicas-to-write",
        () -> redis.commands().configSet("min-replicas-to-write", "1"),
        () -> redis.commands().configSet("min-replicas-to-write", "0"));
  }

  @Test
  void busyWithAnotherScript() {
    try (RedisClient other = RedisClient.create(RedisURI.create(RedisServer.HOST, redis.port()))) {
      Runnable loop =
          () -> {
            var unused = other.connect().async().eval("while true do end", ScriptOutputType.VALUE);
            await()
                .untilAsserted(
                    () ->
                        assertThatThrownBy(redis.commands()::ping).hasMessageStartingWith("BUSY"));
          };
      isAnOutage("busy", "SCRIPT KILL", loop, () -> redis.commands().scriptKill());
    }
  }

  @Test
  void loadingItsData() {
    redis
        .commands()
        .eval("for i = 1, 100000 do redis.call('SET', i, i) end", ScriptOutputType.VALUE);
    redis.commands().save();
    redis
        .commands()
        .configSet(
            Map.of("key-load-delay", "1000", "loading-process-events-interval-bytes", "1024"));
    redis.commands().configRewrite();
    redis.stop();
    redis.start();

    try (App app = start()) {
      staysOutUntil(
          app,
          "loading",
          "has loaded its data",
          () -> redis.commands().configSet("key-load-delay", "0"));
    }
  }

  @Test
  void anEvictionPolicyIsWarnedOfAtStartUp() {
    start().close();
    assertThat(log.getAll()).doesNotContain("maxmemory-policy");

    redis.commands().configSet("maxmemory-policy", "volatile-lru");
    redis.commands().configSet("maxmemory", "1gb");
    start().close();
    assertThat(log.getAll()).containsOnlyOnce("maxmemory-policy is volatile-lru");
  }

  private void isAnOutage(String cause, String action, Runnable fault, Runnable repair) {
    try (App app = start()) {
      fault.run();
      staysOutUntil(app, cause, action, repair);
    }
  }

  private void staysOutUntil(App app, String cause, String action, Runnable repair) {
    assertThat(app.statuses(5, "/api")).containsOnly(503);
    assertThat(Meters.of(app).failures(cause)).isEqualTo(1);

    repair.run();
    Meters.of(app).awaitRecovery();
    assertThat(app.send("/api").remaining()).isEqualTo(99);
    assertThat(log.getAll()).containsOnlyOnce("Redis is not counting").contains(action);
  }

  private App start() {
    return App.onRedis(
        redis.port(),
        "shop",
        SETTINGS + "spring.data.redis.client-type: " + client,
        App.Anything.class);
  }
}
