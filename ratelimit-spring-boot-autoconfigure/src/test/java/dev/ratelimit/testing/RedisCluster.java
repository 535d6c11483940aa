package dev.ratelimit.testing;

import static org.awaitility.Awaitility.await;

import io.lettuce.core.MigrateArgs;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Three masters, each with a replica. */
public final class RedisCluster implements AutoCloseable {
  private static final int MASTERS = 3;
  private static final Duration SETTLING = Duration.ofSeconds(30);

  private final List<RedisServer> nodes = new ArrayList<>();

  public RedisCluster(boolean tls, String... more) {
    List<String> settings =
        new ArrayList<>(
            List.of(
                "cluster-enabled yes",
                "cluster-node-timeout 1500",
                "cluster-require-full-coverage no",
                "cluster-replica-validity-factor 0",
                "cluster-allow-replica-migration no",
                "repl-ping-replica-period 1"));
    settings.addAll(List.of(more));
    for (int i = 0; i < 2 * MASTERS; i++) {
      RedisServer node = new RedisServer(new RedisProcess(tls, settings)).start();
      node.commands().clusterSetConfigEpoch(i + 1);
      if (i < MASTERS) {
        node.commands()
            .clusterAddSlots(
                IntStream.range(
                        i * SlotHash.SLOT_COUNT / MASTERS, (i + 1) * SlotHash.SLOT_COUNT / MASTERS)
                    .toArray());
      }
      nodes.forEach(other -> node.commands().clusterMeet(RedisServer.HOST, other.servicePort()));
      nodes.add(node);
    }
    for (int i = 0; i < MASTERS; i++) {
      RedisServer replica = nodes.get(MASTERS + i);
      String master = nodes.get(i).commands().clusterMyId();
      await()
          .atMost(SETTLING)
          .ignoreExceptions()
          .until(() -> replica.commands().clusterReplicate(master).equals("OK"));
    }
    awaitWhole();
  }

  /** Returns the setting by which an application finds it. */
  public String settings() {
    return "spring.data.redis.cluster.nodes: \"" + String.join(",", addresses()) + "\"\n";
  }

  public List<String> addresses() {
    return nodes.stream().map(RedisServer::address).toList();
  }

  public List<RedisServer> nodes() {
    return nodes;
  }

  public List<RedisServer> masters() {
    return nodes.stream().filter(RedisServer::isMaster).toList();
  }

  public RedisServer replicaOf(RedisServer master) {
    return nodes.get((nodes.indexOf(master) + MASTERS) % nodes.size());
  }

  /** Waits until all nodes agree that there are three masters, and every replica is in sync. */
  public void awaitWhole() {
    await()
        .atMost(SETTLING)
        .until(
            () ->
                masters().size() == MASTERS && nodes.stream().allMatch(RedisCluster::seesAllWell));
  }

  /** Waits until the nodes that run have replaced a master, which may be frozen. */
  public void awaitTakeover(RedisServer old) {
    await().atMost(SETTLING).until(replicaOf(old)::isMaster);
  }

  /** Returns the slots in which a master holds keys. */
  public Set<Integer> slotsInUse(RedisServer master) {
    return master.commands().keys("*").stream().map(SlotHash::getSlot).collect(Collectors.toSet());
  }

  /** Moves a slot as redis-cli does, and runs the task after each few keys. */
  public void move(int slot, RedisServer from, RedisServer to, Runnable meanwhile) {
    String target = to.commands().clusterMyId();
    to.commands().clusterSetSlotImporting(slot, from.commands().clusterMyId());
    from.commands().clusterSetSlotMigrating(slot, target);
    while (from.commands().clusterCountKeysInSlot(slot) > 0) {
      meanwhile.run();
      List<String> keys = from.commands().clusterGetKeysInSlot(slot, 5);
      // The last key may have expired since it was counted.
      if (!keys.isEmpty()) {
        from.commands()
            .migrate(RedisServer.HOST, to.servicePort(), 0, 5_000, MigrateArgs.Builder.keys(keys));
      }
    }
    meanwhile.run();
    to.commands().clusterSetSlotNode(slot, target);
    masters().forEach(master -> master.commands().clusterSetSlotNode(slot, target));
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }

  private static boolean seesAllWell(RedisServer node) {
    String view = node.commands().clusterNodes();
    return (node.isMaster() || node.isInSync())
        && node.commands().clusterInfo().contains("cluster_state:ok")
        && !view.contains("fail")
        && view.lines().filter(line -> line.contains("slave ")).count() == MASTERS
        && view.lines().count() == 2 * MASTERS;
  }
}
