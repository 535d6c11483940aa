package dev.ratelimit.engine.lease;

import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Counts the live nodes. Each holds a permit of one concurrency limit, which expires if it dies.
 */
final class NodeCount {

  static final Counter NODES = new Counter("nodes", new Concurrency(1_000_000));

  private final LeaseStore store;
  private final long id = ThreadLocalRandom.current().nextLong(1, CheckResult.NEVER);
  private volatile long nodes = 1;

  NodeCount(LeaseStore store) {
    this.store = store;
  }

  /** Returns the last known number, this node included. */
  long nodes() {
    return nodes;
  }

  /** Takes or renews this node's permit, and updates the number of nodes. */
  void heartbeat() {
    store.call(
        check(Check.Action.SPEND, 1),
        results -> {
          if (results != null) {
            nodes = Math.max(1, NODES.limit().capacity() - results.get(0).remaining());
          }
        });
  }

  void leave() {
    store.send(check(Check.Action.ADJUST, -1));
  }

  private List<Check> check(Check.Action action, long cost) {
    return List.of(new Check(NODES, LimitKey.EVERYONE, action, cost, id));
  }
}
