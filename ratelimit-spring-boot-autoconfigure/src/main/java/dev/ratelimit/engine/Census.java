package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** Counts the live nodes: each holds a permit of one concurrency limit, which lapses if it dies. */
final class Census {
  static final Counter NODES = new Counter("nodes", new Concurrency(1_000_000));

  private final Stores stores;
  private final long id = ThreadLocalRandom.current().nextLong(1, Verdict.NEVER);
  private volatile long nodes = 1;

  Census(Stores stores) {
    this.stores = stores;
  }

  /** Returns the last known number, this node included. */
  long nodes() {
    return nodes;
  }

  /** Joins or stays, and counts. Blocks. */
  void take() {
    // Wait, or the look could share this call, in which a node that stays counts twice.
    stores.send(check(Check.Action.SPEND, 1), Source.STORE, false).await();
    List<Verdict> count = stores.decide(check(Check.Action.PEEK, 0), Source.STORE);
    if (count != null) {
      nodes = Math.max(1, NODES.limit().capacity() - count.get(0).remaining());
    }
  }

  void leave() {
    stores.send(check(Check.Action.ADJUST, -1), Source.STORE, false).await();
  }

  private List<Check> check(Check.Action action, long cost) {
    return List.of(new Check(NODES, Subject.EVERYONE, action, cost, id));
  }
}
