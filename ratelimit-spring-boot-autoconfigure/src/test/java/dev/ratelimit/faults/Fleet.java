package dev.ratelimit.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.Concurrently;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Three nodes under load, two on Lettuce and one on Jedis, and what must hold through each fault.
 */
final class Fleet implements AutoCloseable {
  static final boolean FULL = Boolean.getBoolean("faults.full");

  private static final int REQUESTS_IN_A_PHASE = FULL ? 4_000 : 300;
  private static final int CALLERS_CHECKED = 24;
  private static final int THEIR_LIMIT = 5;

  /**
   * The full run has the machine to itself. Elsewhere a node may stall, which extends its wait by 2
   * s at most.
   */
  private static final Duration MARGIN = Duration.ofMillis(FULL ? 150 : 2_500);

  private final String topology;
  private final List<Node> nodes;
  private Load load;

  Fleet(String topology, String redisSettings) {
    this.topology = topology;
    this.nodes =
        Stream.of("lettuce", "lettuce", "jedis")
            .map(client -> new Node(redisSettings, client))
            .toList();
  }

  /** Meets the nodes with a burst as soon as they listen, and then starts the steady load. */
  void start() {
    // On a shared machine, a larger burst can starve Redis itself for longer than the timeout.
    assertExactCounts("cold", FULL ? 200 : 8);
    assertThat(fallbacks()).as("decisions that cold nodes made without Redis").isZero();
    load = new Load(nodes, FULL ? 4 : 2);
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
    long fallbacksBefore = fallbacks();
    fault.run();
    long back = System.nanoTime();
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(FULL ? 5 : 15))
        .until(() -> nodes.stream().noneMatch(Node::isDegraded));
    Duration recovery = Duration.ofNanos(System.nanoTime() - back);
    keepUp();
    Load.Seen seen = load.take();
    long fallbacks = fallbacks() - fallbacksBefore;
    System.out.printf(
        "| %s | %s | %,d | %,d | %d ms | %.1f s |%n",
        topology,
        name,
        seen.requests(),
        fallbacks,
        seen.longest().toMillis(),
        recovery.toMillis() / 1e3);

    assertThat(seen.statuses()).as(name).containsOnlyKeys(200);
    assertThat(seen.longest()).as(name).isLessThan(Node.TIMEOUT.plus(MARGIN));
    assertExactCounts(name, 8);
    return fallbacks;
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

  private long fallbacks() {
    return nodes.stream().mapToLong(Node::fallbacks).sum();
  }
}
