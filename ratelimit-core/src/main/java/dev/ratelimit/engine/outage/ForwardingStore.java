package dev.ratelimit.engine.outage;

import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A store that makes its own decisions, and delegates erasing, record sets and sharding to another.
 * Server ids, lag and the eviction policy are not forwarded: the engine reads them from the store
 * beneath.
 */
interface ForwardingStore extends Store {
  Store next();

  @Override
  default CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    return next().erase(counters, limitKey);
  }

  @Override
  default SharedRecords sharedRecords() {
    return next().sharedRecords();
  }

  @Override
  default int shardCount() {
    return next().shardCount();
  }

  @Override
  default int shardOf(LimitKey limitKey) {
    return next().shardOf(limitKey);
  }

  @Override
  default boolean isAvailable(int shard) {
    return next().isAvailable(shard);
  }
}
