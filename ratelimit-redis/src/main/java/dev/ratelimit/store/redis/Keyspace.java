package dev.ratelimit.store.redis;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.redis.batch.KeyByKey;
import dev.ratelimit.store.redis.batch.Shard;
import dev.ratelimit.store.redis.connection.Router;
import dev.ratelimit.store.redis.keys.ClusterTags;
import dev.ratelimit.store.redis.keys.KeyLayout;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.store.redis.records.RedisRecords;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;

/** The store's keys on one Redis, once their layout is known. */
final class Keyspace {

  private final List<RedisKeys> keys;
  private final List<Shard> shards;
  private final boolean spreadGlobal;
  private final RedisRecords sharedRecords;

  Keyspace(Router router, KeyLayout layout, RedisOptions options, ScheduledExecutorService timer) {
    this.spreadGlobal = options.spreadGlobal();
    this.keys = RedisKeys.of(options.keyPrefix(), layout);
    this.sharedRecords = new RedisRecords(router, keys.get(0), options.applicationClock());
    this.shards =
        IntStream.range(0, keys.size())
            .mapToObj(
                i ->
                    new Shard(
                        keys.get(i),
                        call -> router.run(i, call),
                        options.timeout(),
                        options.applicationClock(),
                        timer))
            .toList();
  }

  CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    int shard = shardOf(checks.get(0).limitKey());
    for (int i = 1; i < checks.size(); i++) {
      if (shardOf(checks.get(i).limitKey()) != shard) {
        // The engine grouped these checks before the layout was known.
        CompletableFuture<List<CheckResult>> result = new CompletableFuture<>();
        new KeyByKey(checks, result, this::decide).proceed();
        return result;
      }
    }
    return shards.get(shard).decide(checks);
  }

  CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    int shard = shardOf(limitKey);
    List<Check> counts = counters.stream().map(counter -> new Check(counter, limitKey, 0)).toList();
    return sharedRecords.erase(shard, keys.get(shard), keys.get(shard).of(counts));
  }

  SharedRecords sharedRecords() {
    return sharedRecords;
  }

  int shardCount() {
    return shards.size();
  }

  int shardOf(LimitKey limitKey) {
    return shards.size() == 1
        ? 0
        : ClusterTags.indexOf(spreadGlobal ? limitKey.idOrScope() : limitKey.id());
  }

  long serverId(int shard) {
    return shards.get(shard % shards.size()).serverId();
  }

  long lagNanos() {
    return shards.stream().mapToLong(Shard::lagNanos).max().orElse(0);
  }
}
