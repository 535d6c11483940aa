package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisSentinels;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
@Tag("slow")
class SentinelTest {
  private static final String POLICY =
      "ratelimit.policies.plan: { limits: 1000/day, on-store-failure: deny }\n";

  @Test
  void bothClientsFollowAFailoverAtOnceAndOutliveTheSentinels() {
    try (RedisSentinels redis = new RedisSentinels(false);
        App lettuce = App.onRedis(0, "shop", POLICY + redis.settings());
        App jedis =
            App.onRedis(
                0, "shop", POLICY + redis.settings() + "spring.data.redis.client-type: jedis")) {
      List<App> nodes = List.of(lettuce, jedis);
      nodes.forEach(app -> app.limiter().tryAcquire("plan", "acme", 100));
      RedisServer old = redis.master();
      redis.sentinels().get(0).stop();

      redis.failOver();

      // The old master still takes writes, and must get no more of them.
      for (App app : nodes) {
        await()
            .atMost(Duration.ofSeconds(5))
            .until(
                () -> {
                  long before = redis.master().scriptCalls();
                  app.limiter().peek("plan", "acme");
                  return redis.master().scriptCalls() > before;
                });
      }
      assertThat(old.isMaster()).isTrue();
      assertThat(lettuce.limiter().tryAcquire("plan", "acme", 100).remaining()).isEqualTo(700);

      redis.sentinels().forEach(RedisServer::stop);
      assertThat(jedis.limiter().tryAcquire("plan", "acme", 100).remaining()).isEqualTo(600);
      assertThat(nodes).allSatisfy(app -> assertThat(Meters.of(app).fallbacks()).isZero());
    }
  }

  @Test
  void countingGoesOnAfterTheMasterIsKilled() {
    try (RedisSentinels redis = new RedisSentinels(false);
        App app = App.onRedis(POLICY + redis.settings())) {
      app.limiter().tryAcquire("plan", "acme", 100);
      RedisServer old = redis.master();
      old.commands().set("later", "write");
      old.commands().waitForReplication(1, 5_000);

      old.stop();
      assertThat(app.limiter().tryAcquire("plan", "acme").outcome())
          .isEqualTo(Decision.Outcome.STORE_UNAVAILABLE);
      redis.awaitTakeover(old);

      Meters.of(app).awaitRecovery();
      assertThat(app.limiter().tryAcquire("plan", "acme", 100).remaining()).isEqualTo(800);
    }
  }

  @Test
  void aSentinelThatIsOutOfDateIsOutvoted() {
    try (RedisServer old = RedisServer.process();
        RedisServer current = RedisServer.process();
        RedisServer stale = sentinelOf(old);
        RedisServer second = sentinelOf(current);
        RedisServer third = sentinelOf(current);
        App app =
            App.onRedis(
                POLICY
                    + "spring.data.redis.sentinel: { master: limits, nodes: \"%s,%s,%s\" }"
                        .formatted(stale.address(), second.address(), third.address()))) {
      await()
          .until(
              () -> {
                long before = current.scriptCalls();
                app.limiter().peek("plan", "acme");
                return current.scriptCalls() > before;
              });
      long atOld = old.scriptCalls();
      assertThat(Concurrently.run(500, 4, i -> app.limiter().tryAcquire("plan", "acme")))
          .allMatch(Decision::allowed);
      assertThat(old.scriptCalls()).isEqualTo(atOld);
    }
  }

  private static RedisServer sentinelOf(RedisServer master) {
    return RedisServer.process(
        "sentinel monitor limits " + RedisServer.HOST + " " + master.port() + " 2");
  }

  @Test
  void anUnknownMasterIsNamedAsTheCause(CapturedOutput log) {
    try (RedisServer sentinel = RedisServer.process("sentinel deny-scripts-reconfig yes");
        App app =
            App.onRedis(
                POLICY
                    + "spring.data.redis.sentinel: { master: typo, nodes: \""
                    + sentinel.address()
                    + "\" }")) {
      assertThat(Meters.of(app).degraded()).isTrue();
      assertThat(log.getAll()).contains("knows no master 'typo'");
    }
  }

  @Test
  void amongAMasterAndItsReplicasTheOneThatTakesWritesIsUsed() {
    try (RedisServer master = RedisServer.process();
        RedisServer replica =
            RedisServer.process("replicaof " + RedisServer.HOST + " " + master.port());
        App app =
            App.onRedis(
                POLICY
                    + "spring.data.redis.masterreplica.nodes: \""
                    + replica.address()
                    + ","
                    + master.address()
                    + "\"")) {
      assertThat(app.limiter().tryAcquire("plan", "acme", 100).remaining()).isEqualTo(900);
      assertThat(master.commands().dbsize()).isPositive();
    }
  }
}
