package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisSentinels;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Redis had counted holds through an outage, and what passes meanwhile is charged later. */
@Tag("slow")
class OutageCountsTest {
  private static final String SETTINGS =
      Operator.WRITABLE
          + """
          ratelimit.redis.sync-interval: 500ms
          ratelimit.policies:
            plan:
              paths: /plan/**
              key: header:X-Id
              limits: 1000/month
              costs: [ { paths: /plan/hundred, cost: 100 } ]
            daily: { paths: /daily, key: "header:X-Id", limits: 1000/day }
            guarded:
              paths: /guarded/**
              key: header:X-Id
              limits: 10/day
              costs: [ { paths: /guarded/six, cost: 6 } ]
              ban: { after: 3, within: 1h, duration: 1h }
            login:
              paths: /account
              key: ip
              limits: 5/15min
              algorithm: sliding-window-log
              count-status: 401
          """;
  private static final String SHORT_TIMEOUT = "ratelimit.redis.timeout: 1s\n";

  private final Deque<AutoCloseable> running = new ArrayDeque<>();

  @AfterEach
  void stopAll() throws Exception {
    for (AutoCloseable part : running) {
      part.close();
    }
  }

  @Test
  void exhaustedBannedAndLockedOutCallersStayRefusedWhileRedisIsFrozen() {
    RedisServer redis = keep(RedisServer.process());
    List<App> nodes = twoNodes(redis.port(), SHORT_TIMEOUT);
    meetCallers(nodes, "");
    String[] wrong = App.basic("ann", "wrong");
    assertThat(nodes.get(0).statuses(5, "/account", wrong)).containsOnly(401);
    nodes.forEach(node -> assertThat(node.send("/account", wrong).status()).isEqualTo(429));

    redis.freeze();

    assertCallersAreTreatedAsBefore(nodes, "");
    for (App node : nodes) {
      assertThat(node.statuses(5, "/account", wrong)).containsOnly(429);
      assertThat(Meters.of(node).degraded()).isTrue();
    }
    redis.thaw();
    assertOutageIsCharged(nodes, "");
  }

  @ParameterizedTest
  @ValueSource(strings = {"min-replicas-to-write", "maxmemory"})
  void countsHoldWhileRedisIsReadOnlyOrFull(String setting) {
    RedisServer redis = keep(RedisServer.process());
    List<App> nodes = twoNodes(redis.port(), "");
    meetCallers(nodes, "");

    redis.commands().configSet(setting, "1");

    assertCallersAreTreatedAsBefore(nodes, "");
    nodes.forEach(node -> assertThat(Meters.of(node).fallbacks()).isPositive());
    redis.commands().configSet(setting, "0");
    assertOutageIsCharged(nodes, "");
  }

  @Test
  void countsHoldThroughASentinelFailover() {
    RedisSentinels redis = keep(new RedisSentinels(false));
    List<App> nodes = twoNodes(0, redis.settings());
    meetCallers(nodes, "");
    RedisServer old = redis.master();
    old.commands().set("later", "write");
    old.commands().waitForReplication(1, 30_000);

    old.stop();

    assertCallersAreTreatedAsBefore(nodes, "");
    redis.awaitTakeover(old);
    assertOutageIsCharged(nodes, "");
  }

  @Test
  void countsHoldWhileAClusterShardIsLostAndGoBackWhenItReturnsEmpty() {
    RedisCluster cluster = keep(new RedisCluster(false));
    List<App> nodes = twoNodes(0, cluster.settings());
    List<String> groups = IntStream.range(0, 8).mapToObj(i -> "-" + i).toList();
    groups.forEach(group -> meetCallers(nodes, group));
    RedisServer master = cluster.masters().get(0);

    cluster.replicaOf(master).stop();
    master.stop();

    groups.forEach(group -> assertCallersAreTreatedAsBefore(nodes, group));
    nodes.forEach(node -> assertThat(Meters.of(node).fallbacks()).isPositive());

    master.start();
    nodes.forEach(OutageCountsTest::awaitRestoration);
    App newcomer = node(0, cluster.settings());
    for (String group : groups) {
      assertRefusals(newcomer, group);
      assertThat(get(newcomer, "/plan", "paying" + group).remaining()).isEqualTo(779);
    }
  }

  @Test
  void whatPassesInAnOutageIsChargedOnceAndABanEarnedInItLasts() {
    RedisServer redis = keep(RedisServer.process());
    List<App> nodes = twoNodes(redis.port(), SHORT_TIMEOUT);
    App node = nodes.get(0);
    Meters meters = Meters.of(node);
    assertThat(passes(node, 6, "/plan/hundred", "acme")).isEqualTo(6);

    redis.freeze();
    // A call that times out may have run, and is not charged again.
    get(node, "/plan", "first-to-notice");
    assertThat(passes(node, 300, "/plan", "acme")).isEqualTo(300);
    earnBan(node, "abuser");
    assertThat(meters.gauge("ratelimit.replay.pending")).isGreaterThanOrEqualTo(2);
    redis.thaw();
    nodes.forEach(each -> Meters.of(each).awaitReplay());

    assertThat(meters.replayed("charged")).isGreaterThanOrEqualTo(2);
    assertThat(meters.replayed("restored")).isZero();
    assertThat(passes(nodes.get(1), 150, "/plan", "acme")).isEqualTo(100);
    nodes.forEach(each -> assertBanned(each, "abuser"));
  }

  @Test
  void repeatedPausesAddAtMostWhatOneNodePassesInTheLast() {
    RedisServer redis = keep(RedisServer.process());
    List<App> nodes = twoNodes(redis.port(), "ratelimit.redis.timeout: 250ms\n");
    int passed = 0;
    int inLastPause = 0;
    for (int pause = 0; pause < 6; pause++) {
      for (int i = 0; i < 60; i++) {
        passed += passes(nodes.get(i % 2), 1, "/daily", "acme");
      }
      redis.freeze();
      // It lasts 300 ms, or longer if the requests do.
      CompletableFuture<Boolean> shortestPause =
          new CompletableFuture<Boolean>().completeOnTimeout(true, 300, TimeUnit.MILLISECONDS);
      List<Integer> byNode =
          Concurrently.run(2, 2, i -> passes(nodes.get(i), 60, "/daily", "acme"));
      shortestPause.join();
      redis.thaw();
      passed += byNode.get(0) + byNode.get(1);
      inLastPause = Collections.max(byNode);
      nodes.forEach(node -> Meters.of(node).awaitReplay());
    }
    for (App node : nodes) {
      passed += passes(node, 50, "/daily", "acme");
    }

    // A call that times out may have run, so it need not be charged.
    int timedOut = nodes.stream().mapToInt(node -> (int) Meters.of(node).failures("timeout")).sum();
    assertThat(timedOut).isPositive();
    assertThat(passed).isBetween(1_000, 1_000 + inLastPause + timedOut);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void idleNodesPutBackWhatARestartLosesButNotWhatAnOperatorFlushes(String client) {
    RedisServer redis = keep(RedisServer.process());
    String settings = "spring.data.redis.client-type: " + client;
    List<App> nodes = twoNodes(redis.port(), settings);
    meetCallers(nodes, "");

    redis.stop();
    redis.start();

    nodes.forEach(OutageCountsTest::awaitRestoration);
    eventually().until(() -> !redis.commands().keys("*overrides*").isEmpty());
    App newcomer = node(redis.port(), settings);
    assertRefusals(newcomer, "");
    assertThat(get(newcomer, "/plan", "paying").remaining()).isEqualTo(799);

    redis.commands().flushall();

    for (App node : nodes) {
      eventually().until(() -> get(node, "/plan", "blocked").status() == 200);
      eventually().until(() -> get(node, "/guarded", "banned").status() == 200);
      Meters.of(node).awaitReplay();
    }
    // A node repeats a refusal for a moment without asking Redis.
    eventually().until(() -> get(newcomer, "/plan", "exhausted").remaining() == 999);
    assertThat(get(newcomer, "/plan", "paying").remaining()).isEqualTo(999);
  }

  /** Shows each node an exhausted, a banned and a blocked caller, and one who uses 200 of 1000. */
  private static void meetCallers(List<App> nodes, String group) {
    App first = nodes.get(0);
    assertThat(passes(first, 10, "/plan/hundred", "exhausted" + group)).isEqualTo(10);
    earnBan(first, "banned" + group);
    App.Reply block =
        new Operator(first).post("plan", "{'key':'blocked" + group + "','limits':'blocked'}");
    assertThat(block.status()).as(block.body()).isEqualTo(200);
    for (App node : nodes) {
      assertRefusals(node, group);
      assertThat(get(node, "/plan/hundred", "paying" + group).status()).isEqualTo(200);
    }
  }

  /** Leaves 4 of the allowance, so that only the ban can refuse a request that costs 1. */
  private static void earnBan(App node, String id) {
    assertThat(passes(node, 5, "/guarded/six", id)).isEqualTo(1);
    eventually().until(() -> get(node, "/guarded", id).status() == 429);
    assertBanned(node, id);
  }

  /** An allowance that is merely used up would ask for more than two hours. */
  private static void assertBanned(App node, String id) {
    App.Reply reply = get(node, "/guarded", id);
    assertThat(reply.status()).isEqualTo(429);
    assertThat(Long.parseLong(reply.header("Retry-After"))).isBetween(3_000L, 3_601L);
  }

  private static void assertRefusals(App node, String group) {
    eventually().until(() -> get(node, "/plan", "blocked" + group).status() == 403);
    assertThat(get(node, "/plan", "exhausted" + group).status()).isEqualTo(429);
    assertBanned(node, "banned" + group);
  }

  private static void assertCallersAreTreatedAsBefore(List<App> nodes, String group) {
    for (App node : nodes) {
      assertThat(node.statuses(10, "/plan", "X-Id", "exhausted" + group)).containsOnly(429);
      assertThat(node.statuses(3, "/guarded", "X-Id", "banned" + group)).containsOnly(429);
      assertThat(node.statuses(3, "/plan", "X-Id", "blocked" + group)).containsOnly(403);
      assertThat(node.statuses(10, "/plan", "X-Id", "paying" + group)).containsOnly(200);
    }
  }

  /** Each node's first call of the outage may have run, so it need not be charged. */
  private static void assertOutageIsCharged(List<App> nodes, String group) {
    nodes.forEach(node -> Meters.of(node).awaitReplay());
    nodes.forEach(node -> assertRefusals(node, group));
    long remaining = get(nodes.get(0), "/plan", "paying" + group).remaining();
    assertThat(remaining).isBetween(779L, 781L);
  }

  private static void awaitRestoration(App node) {
    eventually().until(() -> Meters.of(node).replayed("restored") > 0);
    Meters.of(node).awaitReplay();
  }

  private static int passes(App node, int requests, String path, String id) {
    return Collections.frequency(node.statuses(requests, path, "X-Id", id), 200);
  }

  private static App.Reply get(App node, String path, String id) {
    return node.send(path, "X-Id", id);
  }

  private static ConditionFactory eventually() {
    return await().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(30));
  }

  private List<App> twoNodes(int port, String more) {
    return List.of(node(port, more), node(port, more));
  }

  private App node(int port, String more) {
    App node = keep(App.onRedis(port, "shop", SETTINGS + more, App.Anything.class));
    Meters.of(node).awaitReplay();
    return node;
  }

  private <T extends AutoCloseable> T keep(T part) {
    running.push(part);
    return part;
  }
}
