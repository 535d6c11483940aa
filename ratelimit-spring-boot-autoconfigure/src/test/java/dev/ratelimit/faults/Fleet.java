package dev.ratelimit.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.Concurrently;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Three nodes under load, on MVC with Lettuce, WebFlux with Lettuce and MVC with Jedis, and what
 * must hold through each fault.
 */
final class Fleet implements AutoCloseable {
  static final boolean FULL = Boolean.getBoolean("faults.full");

  /** {@code -Dfaults.shared} gives the full run the short form's margins. */
  private static final boolean IDLE_MACHINE = FULL && !Boolean.getBoolean("faults.shared");

  private static final int REQUESTS_IN_A_PHASE = FULL ? 4_000 : 300;
  private static final int CLIENTS_PER_NODE = FULL ? 4 : 2;
  private static final int CALLERS_CHECKED = 24;
  private static final int THEIR_LIMIT = 5;

  /**
   * The full run has the machine to itself. Elsewhere a node may stall, which extends its wait by 2
   * s at most.
   */
  private static final Duration MARGIN = Duration.ofMillis(IDLE_MACHINE ? 150 : 2_500);

  /** Within a second, an idle lease gives its permits back or pays what it owes. */
  private static final Duration LEASES_IDLE = Duration.ofMillis(1_300);

  private final String topology;
  private final List<Node> nodes;
  private Load load;
  private Ledger ledger;

  Fleet(String topology, String redisSettings) {
    this.topology = topology;
    this.nodes =
        List.of(
            new Node(redisSettings, "lettuce", false),
            new Node(redisSettings, "lettuce", true),
            new Node(redisSettings, "jedis", false));
  }

  /** Meets the nodes with a burst as soon as they listen, and then starts the steady load. */
  void start() {
    // On a shared machine, a larger burst can starve Redis itself for longer than the timeout.
    assertExactCounts("cold", IDLE_MACHINE ? 200 : 8);
    assertThat(fallbacks()).as("decisions that cold nodes made without Redis").isZero();
    load = new Load(nodes, CLIENTS_PER_NODE);
    load.awaitRequests(3 * REQUESTS_IN_A_PHASE);
    load.take();
  }

  /**
   * Runs one fault.
   *
   * @param fault returns once Redis can count again, if it ever could not
   * @return how many decisions the failure policies made
   */
  long endure(String name, Runnable fault) {
    return endure(name, fault, false);
  }

  /**
   * As {@link #endure}, for a fault in which a replica takes over without waiting for its master.
   */
  long endureFailover(String name, Runnable fault) {
    return endure(name, fault, true);
  }

  /**
   * Runs a step in which the old master takes writes, until the nodes have heard of the new one.
   */
  void withTwoMasters(Runnable step) {
    ledger.withTwoMasters(
        () -> {
          step.run();
          load.awaitRequests(REQUESTS_IN_A_PHASE / 4);
        });
  }

  private long endure(String name, Runnable fault, boolean failover) {
    long failedCallsBefore = failedCalls();
    long fallbacksBefore = fallbacks();
    ledger = new Ledger(name, CLIENTS_PER_NODE);
    load.recordIn(ledger);
    // So that the fault meets counts in Redis, and leases in use.
    load.awaitRequests(Math.max(200, REQUESTS_IN_A_PHASE / 4));
    fault.run();
    long back = System.nanoTime();
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(IDLE_MACHINE ? 5 : 15))
        .until(() -> nodes.stream().noneMatch(Node::isDegraded));
    Duration recovery = Duration.ofNanos(System.nanoTime() - back);
    load.awaitRequests(REQUESTS_IN_A_PHASE / 2);
    load.recordIn(null);
    Load.Seen seen = load.take();
    long fallbacks = fallbacks() - fallbacksBefore;
    try {
      awaitBalance(failedCallsBefore, failover);
    } finally {
      printRow(name, seen, fallbacks, recovery);
    }
    assertThat(seen.statuses()).as(name).containsOnlyKeys(200);
    assertThat(seen.longest()).as(name).isLessThan(Node.TIMEOUT.plus(MARGIN));
    assertExactCounts(name, 8);
    return fallbacks;
  }

  private void awaitBalance(long failedCallsBefore, boolean failover) {
    await()
        .pollDelay(LEASES_IDLE)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(20))
        .untilAsserted(
            () -> {
              assertThat(nodes)
                  .as("nodes have replayed all")
                  .allMatch(node -> node.pendingReplay() == 0);
              assertThat(ledger.read(nodes.get(0))).as("counts are at rest").isTrue();
              ledger.assertBalanced(nodes.size(), failedCalls() > failedCallsBefore, failover);
            });
  }

  private void printRow(String name, Load.Seen seen, long fallbacks, Duration recovery) {
    System.out.printf(
        "| %s | %s | %,d | %,d | %d ms | %.1f s | %s |%n",
        topology,
        name,
        seen.requests(),
        fallbacks,
        seen.longest().toMillis(),
        recovery.toMillis() / 1e3,
        ledger.cells());
  }

  /** Lets the load go on for a while. */
  void keepUp() {
    load.awaitRequests(REQUESTS_IN_A_PHASE);
  }

  @Override
  public void close() {
    if (load != null) {
      load.close();
    }
    nodes.forEach(Node::close);
  }

  /** New callers, enough to be on every shard, each ask each node for their whole allowance. */
  private void assertExactCounts(String phase, int threads) {
    List<String> admitted =
        Concurrently.run(
            CALLERS_CHECKED * THEIR_LIMIT * nodes.size(),
            threads,
            i -> {
              String id = phase + "-" + i / nodes.size() % CALLERS_CHECKED;
              return nodes.get(i % nodes.size()).get("/exact", id).statusCode() == 200 ? id : "";
            });
    assertThat(
            admitted.stream()
                .filter(id -> !id.isEmpty())
                .collect(Collectors.groupingBy(id -> id, Collectors.counting()))
                .values())
        .as("admitted after " + phase)
        .hasSize(CALLERS_CHECKED)
        .containsOnly((long) THEIR_LIMIT);
  }

  private long failedCalls() {
    return nodes.stream().mapToLong(Node::failedCalls).sum();
  }

  private long fallbacks() {
    return nodes.stream().mapToLong(Node::fallbacks).sum();
  }
}
