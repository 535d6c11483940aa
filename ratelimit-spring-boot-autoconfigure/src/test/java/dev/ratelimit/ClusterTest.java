package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.RedisStores;
import dev.ratelimit.store.Store;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.Parse;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.RedisConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
@Tag("slow")
class ClusterTest {
  private static final String SETTINGS =
      """
      logging.level.dev.ratelimit: info
      management.endpoint.health.show-details: always
      ratelimit.policies:
        own: { paths: "/own, /both, /strict", key: "header:X-Id", limits: 10/day }
        all: { paths: /both/**, key: global, limits: 50/day }
        gate: { paths: /strict/**, key: global, limits: 1000/day, on-store-failure: deny }
        wide: { limits: 100000/day }
        single: { limits: 1 concurrent }
        mixed: { algorithm: sliding-window-log, limits: "40/hour, 1000/month, 50 concurrent" }
      """;

  private static RedisCluster cluster;

  @BeforeAll
  static void startCluster() {
    cluster = new RedisCluster(false);
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @BeforeEach
  void empty() {
    cluster.awaitWhole();
    cluster.masters().forEach(master -> master.commands().flushall());
  }

  @Test
  void resetsAndOverridesReachEveryShard() {
    try (App app = App.onRedis(Operator.WRITABLE + SETTINGS + cluster.settings())) {
      Operator operator = new Operator(app);
      for (int i = 0; i < 12; i++) {
        String id = "customer-" + i;
        app.limiter().tryAcquire("mixed", id, 40);
        operator.reset("mixed", id);
        operator.post("mixed", "{'key':'" + id + "','limits':'7/hour'}");

        assertThat(app.limiter().tryAcquire("mixed", id).remaining()).isEqualTo(6);
      }
    }
  }

  @Test
  void globalPoliciesCanBeSpreadOverTheMasters() {
    StringBuilder settings =
        new StringBuilder(Operator.WRITABLE + "ratelimit.redis.spread-global: true\n");
    IntStream.range(0, 12)
        .forEach(
            i ->
                settings.append("ratelimit.policies.g" + i + ": { key: global, limits: 1/day }\n"));
    try (App app = App.onRedis(settings + cluster.settings())) {
      cluster.masters().forEach(master -> master.commands().flushall());
      for (int i = 0; i < 12; i++) {
        assertThat(app.limiter().tryAcquire("g" + i, "acme").allowed()).isTrue();
        assertThat(app.limiter().tryAcquire("g" + i, "globex").allowed()).isFalse();
        new Operator(app).reset("g" + i, "global");
        assertThat(app.limiter().tryAcquire("g" + i, "globex").allowed()).isTrue();
      }

      assertThat(cluster.masters())
          .allSatisfy(master -> assertThat(master.commands().dbsize()).isBetween(2L, 8L));
    }
  }

  @Test
  void callersSpreadEvenlyAndShareCalls() {
    try (RedisCluster fresh = new RedisCluster(false);
        App app = App.onRedis(SETTINGS + fresh.settings())) {
      Concurrently.run(6_000, 200, i -> app.limiter().tryAcquire("wide", "customer-" + i, 1_000));

      assertThat(fresh.masters())
          .allSatisfy(master -> assertThat(master.commands().dbsize()).isBetween(1_900L, 2_100L));

      long before = fresh.masters().stream().mapToLong(RedisServer::scriptCalls).sum();
      Counter counter = new Counter("test", Parse.limits("10/day").get(0));
      try (Store store = RedisStores.on(app.bean(RedisConnectionFactory.class), "burst", null)) {
        fresh.masters().forEach(master -> master.commands().clientPause(500));
        IntStream.range(0, 6_000)
            .mapToObj(
                i ->
                    store.decide(
                        List.of(
                            new Check(counter, new LimitKey(LimitKey.Kind.CALLER, "id-" + i), 1))))
            .toList()
            .forEach(CompletableFuture::join);
      }
      assertThat(fresh.masters().stream().mapToLong(RedisServer::scriptCalls).sum() - before)
          .isLessThan(600);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void callerAndGlobalLimitsAreChargedAllOrNone(String client) {
    try (App app = start(client)) {
      List<Integer> greedy =
          Concurrently.run(200, 32, i -> app.send("/both", "X-Id", "greedy").status());
      assertThat(greedy).filteredOn(status -> status == 200).hasSize(10);
      assertThat(app.limiter().peek("all", "anyone").remaining()).isEqualTo(40);

      List<Integer> crowd =
          Concurrently.run(200, 32, i -> app.send("/both", "X-Id", "c" + i % 20).status());
      assertThat(crowd).containsOnly(200, 429).filteredOn(status -> status == 200).hasSize(40);
      // Each look costs one more of the caller's ten.
      long used =
          IntStream.range(0, 20)
              .mapToLong(i -> 9 - app.send("/own", "X-Id", "c" + i).remaining())
              .sum();
      assertThat(used).isEqualTo(40);
      assertThat(Meters.of(app).fallbacks()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void countsStayExactWhileSlotsMove(String client) {
    try (App app = start(client)) {
      Map<String, Integer> admitted = new ConcurrentHashMap<>();
      AtomicInteger round = new AtomicInteger();
      // Known callers, and new ones whose keys exist on neither node.
      Runnable load =
          () -> {
            int fresh = round.incrementAndGet();
            Concurrently.run(
                200,
                16,
                i -> {
                  String id = i % 4 == 0 ? "new-" + fresh + "-" + i : "known-" + i % 60;
                  try (Permit permit = app.limiter().acquire("mixed", id)) {
                    return admitted.merge(id, permit.allowed() ? 1 : 0, Integer::sum);
                  }
                });
          };
      load.run();

      RedisServer from = cluster.masters().get(0);
      RedisServer to = cluster.masters().get(1);
      for (int slot : cluster.slotsInUse(from).stream().limit(2).toList()) {
        cluster.move(slot, from, to, load);
      }
      IntStream.range(0, 15).forEach(i -> load.run());

      assertThat(Meters.of(app).fallbacks()).isZero();
      assertThat(from.commands().info("errorstats") + to.commands().info("errorstats"))
          .contains("TRYAGAIN", "ASK")
          .doesNotContain("CROSSSLOT");
      assertThat(admitted)
          .allSatisfy(
              (id, count) -> assertThat(count).as(id).isEqualTo(id.startsWith("new") ? 1 : 40));
      assertThat(monthlyUse())
          .isEqualTo(admitted.values().stream().mapToLong(count -> count).sum());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aDeadShardDegradesOnlyItsOwnKeys(String client, CapturedOutput log) {
    try (App app = start(client)) {
      app.limiter().tryAcquire("gate", "anyone", 100);
      RedisServer doomed =
          cluster.masters().stream().filter(ClusterTest::holdsACount).findFirst().orElseThrow();
      List<String> ids = IntStream.range(0, 90).mapToObj(i -> "id-" + i).toList();
      ids.forEach(id -> app.send("/own", "X-Id", id));
      List<RedisServer> shard = List.of(cluster.replicaOf(doomed), doomed);
      shard.forEach(RedisServer::stop);

      List<String> inRedis = new ArrayList<>();
      for (String id : ids) {
        double before = Meters.of(app).fallbacks();
        assertThat(app.send("/own", "X-Id", id).remaining())
            .as("in Redis or on the node")
            .isEqualTo(8);
        if (Meters.of(app).fallbacks() == before) {
          inRedis.add(id);
        }
      }
      assertThat(inRedis).hasSizeBetween(31, 89);
      assertThat(app.send("/actuator/health").body()).contains("DEGRADED", "\"slotsInUse\":24");

      // The global limits are on the dead shard, and this caller's is not.
      String alive = inRedis.get(0);
      assertThat(app.send("/strict", "X-Id", alive).status()).isEqualTo(503);
      assertThat(app.send("/both", "X-Id", alive).remaining()).isEqualTo(7);

      shard.forEach(RedisServer::start);
      cluster.awaitWhole();
      Meters.of(app).awaitRecovery();
      assertThat(log.getAll())
          .containsOnlyOnce("Redis is not counting")
          .containsOnlyOnce("Redis is counting again");
    }
  }

  @Test
  void aKeyThatEmptiesWhileItsSlotMovesIsWrittenAgain() {
    try (App app = start("lettuce")) {
      try (Permit lapsed = app.limiter().acquire("single", "acme")) {
        assertThat(lapsed.allowed()).isTrue();
        RedisServer from =
            cluster.masters().stream().filter(ClusterTest::holdsACount).findFirst().orElseThrow();
        RedisServer to =
            cluster.masters().stream()
                .filter(master -> !master.equals(from))
                .findFirst()
                .orElseThrow();
        String key =
            from.commands().keys("*").stream()
                .filter(name -> from.commands().type(name).equals("zset"))
                .findFirst()
                .orElseThrow();
        from.commands().zadd(key, 1, from.commands().zrange(key, 0, 0).get(0));

        cluster.move(
            from.commands().clusterKeyslot(key).intValue(),
            from,
            to,
            () -> {
              try (Permit permit = app.limiter().acquire("single", "acme")) {
                assertThat(permit.allowed()).isTrue();
              }
            });
      }
      assertThat(Meters.of(app).fallbacks()).isZero();
    }
  }

  @Test
  void oneNodeThatAnswersIsEnoughToFindTheRest() {
    try (RedisServer absent = new RedisServer();
        App app =
            App.onRedis(
                SETTINGS
                    + "spring.data.redis.cluster.nodes: \""
                    + absent.address()
                    + ","
                    + cluster.addresses().get(5)
                    + "\"")) {
      assertThat(Concurrently.run(100, 8, i -> app.limiter().tryAcquire("wide", "id-" + i)))
          .allMatch(Decision::allowed);
      assertThat(Meters.of(app).fallbacks()).isZero();
    }
  }

  @Test
  void aClusterWithoutHashTagsIsNamedAsTheCause(CapturedOutput log) {
    try (App app =
        App.onRedis(
            cluster.nodes().get(0).port(), "shop", SETTINGS + "ratelimit.redis.sharded: false")) {
      assertThat(Meters.of(app).failures("cluster")).isPositive();
      assertThat(log.getAll()).contains("ratelimit.redis.sharded");
    }
  }

  @Test
  void aPrefixWithBracesStopsStartUp() {
    assertThatThrownBy(
            () ->
                App.onRedis(
                    SETTINGS + cluster.settings() + "ratelimit.redis.key-prefix: \"{shop}\""))
        .rootCause()
        .hasMessageContainingAll("ratelimit.redis.key-prefix", "{shop}", "without them");
  }

  /** A failure here calls for a migration, not for new expectations. */
  @Test
  void keysAreThoseOfFormatOne() {
    try (App app = App.onRedis(0, "shop", cluster.settings() + "ratelimit.tiers.free: 100/min")) {
      app.limiter().tryAcquire("plan", "acme", 40);
      assertThat(cluster.masters().stream().flatMap(master -> master.commands().keys("*").stream()))
          .contains("shop:1:{ZG}tyXxvQpLWvWo31");
    }
  }

  private static App start(String client) {
    return App.onRedis(
        SETTINGS + cluster.settings() + "spring.data.redis.client-type: " + client,
        App.Anything.class);
  }

  /** A probe's key is gone within milliseconds. */
  private static boolean holdsACount(RedisServer master) {
    return master.commands().keys("*").stream()
        .anyMatch(key -> master.commands().pttl(key) > 1_000);
  }

  /** Sums the calendar quotas, which are stored as 13 digits and a count. */
  private static long monthlyUse() {
    long used = 0;
    for (RedisServer master : cluster.masters()) {
      for (String key : master.commands().keys("*")) {
        boolean marker = master.commands().ttl(key) > Duration.ofDays(365).toSeconds();
        if (master.commands().type(key).equals("string") && !marker) {
          used += Long.parseLong(master.commands().get(key).substring(13));
        }
      }
    }
    return used;
  }
}
