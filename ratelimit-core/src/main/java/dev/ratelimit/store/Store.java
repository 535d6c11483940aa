package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps counts. Thread-safe. */
public interface Store extends AutoCloseable {

  int MAX_SHARDS = 24;

  /**
   * Spends every check's cost if all of them fit, else none, in one atomic step. Does not block.
   *
   * @param checks at least one, all in one shard, and no two on the same count
   * @return a result for each check, in order, or a {@link StoreException}. Cancelling it withdraws
   *     a request that has not been sent yet.
   */
  CompletableFuture<List<CheckResult>> decide(List<Check> checks);

  /** Resets a key's counts to zero. Does not block. */
  CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey);

  /** Returns the record sets, which are in the first shard. */
  SharedRecords sharedRecords();

  /**
   * Returns the number of shards. Each shard can fail separately, and no atomic step spans two. The
   * number changes when the store detects that its server is sharded.
   */
  default int shardCount() {
    return 1;
  }

  /** Returns the index of the shard that holds all of a key's counts. */
  default int shardOf(LimitKey limitKey) {
    return 0;
  }

  /** Returns a key in that shard that belongs to no caller. */
  default LimitKey keyIn(int shard) {
    return IntStream.iterate(0, i -> i + 1)
        .mapToObj(i -> new LimitKey(LimitKey.Kind.EVERYONE, Integer.toString(i)))
        .filter(candidate -> shardOf(candidate) == shard % shardCount())
        .findFirst()
        .orElseThrow();
  }

  /** Returns a number that changes when the shard's server may have restarted or been replaced. */
  default long serverId(int shard) {
    return 0;
  }

  /** Returns whether its counts are in this process. */
  default boolean isLocal() {
    return false;
  }

  /** Returns false if calls to that shard are known to fail at once. */
  default boolean isAvailable(int shard) {
    return true;
  }

  /**
   * Returns how long one of this node's own threads has been delaying calls or replies. It is
   * called only while a reply is slow.
   */
  default long lagNanos() {
    return 0;
  }

  /** Returns the policy by which the store drops keys when it is full, or null if none is known. */
  default @Nullable String evictionPolicy() {
    return null;
  }

  @Override
  default void close() {}
}
