package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps counts. Thread-safe. */
public interface Store extends AutoCloseable {

  int MAX_SHARDS = 24;

  /**
   * Spends every check's cost if all of them fit, else none, in one atomic step. Does not block.
   *
   * @param checks at least one, all in one shard, and no two on the same count
   * @return a verdict for each check, in order, or a {@link StoreException}. Cancelling it
   *     withdraws a request that has not been sent yet.
   */
  CompletableFuture<List<Verdict>> decide(List<Check> checks);

  /** Makes a subject's counts unused. Does not block. */
  CompletableFuture<?> erase(List<Counter> counters, Subject subject);

  /** Returns the boards, which are in the first shard. */
  Boards boards();

  /**
   * Returns how many parts it has that can fail alone, and that no atomic step spans. The number
   * changes when the store finds its server to be sharded.
   */
  default int shardCount() {
    return 1;
  }

  /** Returns the part, from 0, that holds all of a subject's counts. */
  default int shardOf(Subject subject) {
    return 0;
  }

  /**
   * Returns for how long one of this node's own threads has been holding up calls or replies. It is
   * asked only while an answer is slow.
   */
  default long lagNanos() {
    return 0;
  }

  @Override
  default void close() {}
}
