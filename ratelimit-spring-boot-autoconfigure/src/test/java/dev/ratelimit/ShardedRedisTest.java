package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.FirstKeyProxy;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisServer;
import io.lettuce.core.cluster.SlotHash;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.spring.data.connection.RedissonConnectionFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** A sharded Redis that the settings show as one server counts exactly, with no setting. */
@Tag("slow")
class ShardedRedisTest {

  private static final String SETTINGS =
      """
      spring.main.web-application-type: none
      ratelimit.policies:
        one: { limits: 20/hour }
        two: { limits: "20/hour, 1000/month" }
      """;

  private static final Caller ACME = new Caller("acme", null);

  @AutoClose private static final RedisCluster cluster = new RedisCluster(false);
  @AutoClose private final RedisServer first = RedisServer.process();
  @AutoClose private final RedisServer second = RedisServer.process();
  @AutoClose private final RedisServer third = RedisServer.process();

  @Configuration(proxyBeanMethods = false)
  static class ThroughRedisson {
    @Bean(destroyMethod = "shutdown")
    RedissonClient redisson() {
      Config config = new Config().setNettyThreads(2).setThreads(2);
      config
          .useClusterServers()
          .setMasterConnectionMinimumIdleSize(1)
          .setSlaveConnectionMinimumIdleSize(1)
          .addNodeAddress("redis://" + cluster.addresses().get(0));
      return Redisson.create(config);
    }

    @Bean
    RedissonConnectionFactory redissonConnectionFactory(RedissonClient redisson) {
      return new RedissonConnectionFactory(redisson);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aServerThatOwnsAllSlots(String client) {
    try (RedisServer redis = ownerOfAllSlots()) {
      countsExactly(redis.port(), "spring.data.redis.client-type: " + client);
    }
  }

  @Test
  void oneNodeOfAClusterAsTheHost() {
    countsExactly(cluster.nodes().get(1).port(), "");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aProxyThatRoutesByTheFirstKey(boolean hashTags) throws IOException {
    try (FirstKeyProxy proxy = new FirstKeyProxy(List.of(first, second, third), hashTags)) {
      countsExactly(proxy.port(), "");

      assertThat(List.of(first, second, third)).allMatch(server -> server.commands().dbsize() > 0);
    }
  }

  @Test
  void redissonOnACluster() {
    countsExactly(first.port(), "", ThroughRedisson.class);
  }

  @Test
  void nodesAgreeOnTheKeysHoweverTheyReachACluster() {
    String prefix = RedisServer.freshPrefix();
    try (App named = App.onRedis(first.port(), prefix, SETTINGS + cluster.settings());
        App byHost = App.onRedis(cluster.nodes().get(2).port(), prefix, SETTINGS);
        App redisson = App.onRedis(first.port(), prefix, SETTINGS, ThroughRedisson.class)) {
      assertThat(
              Stream.of(named, byHost, redisson)
                  .map(app -> app.limiter().tryAcquire("two", "acme").remaining()))
          .containsExactly(19L, 18L, 17L);
    }
  }

  @Test
  void aNodeThatStartsDuringAnOutageFindsOutBeforeItCounts() {
    try (RedisServer redis = ownerOfAllSlots();
        App early = App.onRedis(redis.port(), "shop", SETTINGS)) {
      early.limiter().tryAcquire("two", ACME, 5);
      redis.commands().configSet("maxmemory", "1");
      try (App late = App.onRedis(redis.port(), "shop", SETTINGS)) {
        assertThat(Meters.of(late).degraded()).isTrue();
        redis.commands().configSet("maxmemory", "0");
        Meters.of(late).awaitRecovery();

        assertThat(late.limiter().tryAcquire("two", ACME, 1).remaining()).isEqualTo(14);
      }
    }
  }

  @Test
  void aRunningNodeNoticesThatItsRedisHasBecomeSharded() throws IOException {
    List<RedisServer> behind = new CopyOnWriteArrayList<>(List.of(first));
    try (RedisServer sharded = ownerOfAllSlots();
        FirstKeyProxy proxy = new FirstKeyProxy(behind, true);
        App app = App.onRedis(proxy.port(), "shop", SETTINGS)) {
      behind.set(0, sharded);
      first.stop();

      await()
          .until(
              () ->
                  app.limiter().tryAcquire("two", ACME, 0).allowed() && !Meters.of(app).degraded());
      app.limiter().tryAcquire("two", ACME, 1);

      assertThat(Meters.of(app).degraded()).isFalse();
      assertThat(sharded.commands().keys("shop:1:{ZG}??????????????"))
          .hasSizeGreaterThanOrEqualTo(2);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "auto, shop:1:[\\w-]{14}",
    "false, shop:1:[\\w-]{14}",
    "true, shop:1:\\{ZG}[\\w-]{14}"
  })
  void aPlainRedisHasNoHashTagsUnlessTheSettingAsks(String sharded, String key) {
    try (App app =
        App.onRedis(first.port(), "shop", SETTINGS + "ratelimit.redis.sharded: " + sharded)) {
      app.limiter().tryAcquire("one", ACME, 1);

      await()
          .untilAsserted(
              () -> assertThat(first.commands().keys("*")).singleElement().asString().matches(key));
    }
  }

  @Test
  void overridesThatWereStoredWithoutHashTagsAreCopiedOnce() {
    String operated = Operator.WRITABLE + "ratelimit.tiers.free: 20/hour\n";
    String sharded = operated + "ratelimit.redis.sharded: true";
    try (RedisServer redis = RedisServer.process()) {
      try (App untagged =
          App.onRedis(redis.port(), "shop", operated + "ratelimit.redis.sharded: false")) {
        new Operator(untagged).post("plan", "{'key':'acme','limits':'7/hour'}");
      }
      try (App upgraded = App.onRedis(redis.port(), "shop", sharded)) {
        assertThat(upgraded.limiter().tryAcquire("plan", ACME, 1).limit()).isEqualTo(7);
        assertThat(new Operator(upgraded).post("plan", "{'key':'acme'}").status()).isLessThan(300);
      }
      try (App restarted = App.onRedis(redis.port(), "shop", sharded)) {
        assertThat(restarted.limiter().tryAcquire("plan", ACME, 1).limit()).isEqualTo(20);
      }
    }
  }

  /** Two nodes get 1,200 requests for each policy, from 20 callers on 16 threads. */
  private static void countsExactly(int port, String more, Class<?>... beans) {
    String prefix = RedisServer.freshPrefix();
    try (App one = App.onRedis(port, prefix, SETTINGS + more, beans);
        App other = App.onRedis(port, prefix, SETTINGS + more, beans)) {
      for (String policy : List.of("one", "two")) {
        List<Boolean> allowed =
            Concurrently.run(
                1_200,
                16,
                i ->
                    (i / 20 % 2 == 0 ? one : other)
                        .limiter()
                        .tryAcquire(policy, "caller-" + i % 20)
                        .allowed());

        assertThat(Collections.frequency(allowed, true)).as(policy).isEqualTo(400);
      }
      assertThat(Meters.of(one).fallbacks() + Meters.of(other).fallbacks()).isZero();
    }
  }

  private static RedisServer ownerOfAllSlots() {
    RedisServer redis = RedisServer.process("cluster-enabled yes");
    redis.commands().clusterAddSlots(IntStream.range(0, SlotHash.SLOT_COUNT).toArray());
    await().until(() -> redis.commands().clusterInfo().contains("cluster_state:ok"));
    return redis;
  }
}
