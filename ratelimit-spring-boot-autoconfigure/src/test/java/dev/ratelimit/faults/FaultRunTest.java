package dev.ratelimit.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisSentinels;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Breaks Redis under a fleet's load. Each fault prints a row: the requests, the decisions by
 * failure policy, the longest request, the time from Redis's return to that of all nodes, and for
 * exact, leased and async quotas what was served, with Redis's difference from it. The short form
 * has less load and only the Cluster, which has every kind of fault.
 */
@Tag("slow")
class FaultRunTest {
  private static final String TOPOLOGIES =
      System.getProperty("faults.only", Fleet.FULL ? ".*" : "Cluster");

  @TestFactory
  Stream<DynamicTest> aFleetRidesOutEveryFault() {
    return Stream.of(
            DynamicTest.dynamicTest("Cluster", this::cluster),
            DynamicTest.dynamicTest("Sentinel", this::sentinel),
            DynamicTest.dynamicTest("Standalone", this::standalone))
        .filter(test -> test.getDisplayName().matches(TOPOLOGIES));
  }

  private void standalone() {
    try (RedisServer redis = RedisServer.process();
        Fleet fleet =
            new Fleet("Standalone", "spring.data.redis.url: redis://" + redis.address() + "\n")) {
      fleet.start();
      assertThat(fleet.endure("frozen", inTurn(redis::freeze, fleet::keepUp, redis::thaw)))
          .isPositive();
      assertThat(
              fleet.endure("killed, restarted", inTurn(redis::stop, fleet::keepUp, redis::start)))
          .isPositive();
      assertThat(fleet.endure("scripts flushed", () -> redis.commands().scriptFlush())).isZero();
    }
  }

  private void sentinel() {
    try (RedisSentinels redis = new RedisSentinels(false);
        Fleet fleet = new Fleet("Sentinel", redis.settings())) {
      fleet.start();
      RedisServer first = redis.master();
      assertThat(
              fleet.endureFailover(
                  "master frozen, replaced",
                  inTurn(first::freeze, () -> redis.awaitTakeover(first))))
          .isPositive();
      fleet.endure("old master back", inTurn(first::thaw, redis::awaitWhole));
      fleet.endureFailover(
          "planned failover",
          inTurn(() -> fleet.withTwoMasters(redis::failOver), redis::awaitWhole));
      RedisServer last = redis.master();
      assertThat(
              fleet.endureFailover(
                  "master killed, replaced", inTurn(last::stop, () -> redis.awaitTakeover(last))))
          .isPositive();
    }
  }

  private void cluster() {
    try (RedisCluster redis = new RedisCluster(false);
        Fleet fleet = new Fleet("Cluster", redis.settings())) {
      fleet.start();
      assertThat(fleet.endure("resharded", () -> reshard(redis))).isZero();

      RedisServer frozen = redis.masters().get(1);
      assertThat(
              fleet.endureFailover(
                  "master frozen, replaced",
                  inTurn(frozen::freeze, () -> redis.awaitTakeover(frozen))))
          .isPositive();
      fleet.endure("old master back", inTurn(frozen::thaw, redis::awaitWhole));
      fleet.endure(
          "planned failover",
          inTurn(
              () -> frozen.commands().clusterFailover(false),
              () -> await().until(frozen::isMaster),
              redis::awaitWhole));

      RedisServer killed = redis.masters().get(0);
      assertThat(
              fleet.endureFailover(
                  "master killed, replaced",
                  inTurn(killed::stop, () -> redis.awaitTakeover(killed))))
          .isPositive();
      fleet.endure("old master restarted", inTurn(killed::start, redis::awaitWhole));

      Runnable freezeAll = () -> redis.nodes().parallelStream().forEach(RedisServer::freeze);
      Runnable thawAll = () -> redis.nodes().forEach(RedisServer::thaw);
      assertThat(
              fleet.endure(
                  "all frozen", inTurn(freezeAll, fleet::keepUp, thawAll, redis::awaitWhole)))
          .isPositive();
    }
  }

  private static void reshard(RedisCluster redis) {
    RedisServer from = redis.masters().get(0);
    RedisServer to = redis.masters().get(2);
    for (int slot : redis.slotsInUse(from).stream().limit(4).toList()) {
      // So that every step of the move meets some of the load.
      redis.move(
          slot,
          from,
          to,
          () -> {
            long before = to.scriptCalls();
            await().pollInterval(Duration.ofMillis(20)).until(() -> to.scriptCalls() > before + 20);
          });
    }
  }

  private static Runnable inTurn(Runnable... steps) {
    return () -> List.of(steps).forEach(Runnable::run);
  }
}
