package dev.ratelimit.store.redis;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;

/** The store's keys on one Redis, once their layout is known. */
final class Keyspace {

  private final List<RedisKeys> keys;
  private final List<Shard> shards;
  private final RedisBoards boards;

  Keyspace(Router router, KeyLayout layout, RedisOptions options, ScheduledExecutorService timer) {
    this.keys = RedisKeys.of(options.keyPrefix(), layout);
    this.boards = new RedisBoards(router, keys.get(0), options.applicationClock());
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

  CompletableFuture<List<Verdict>> decide(List<Check> checks) {
    int shard = shardOf(checks.get(0).subject());
    for (int i = 1; i < checks.size(); i++) {
      if (shardOf(checks.get(i).subject()) != shard) {
        // The engine grouped these checks before the layout was known.
        CompletableFuture<List<Verdict>> result = new CompletableFuture<>();
        new KeyByKey(checks, result, this::decide).proceed();
        return result;
      }
    }
    return shards.get(shard).decide(checks);
  }

  CompletableFuture<?> erase(List<Counter> counters, Subject subject) {
    int shard = shardOf(subject);
    List<Check> counts = counters.stream().map(counter -> new Check(counter, subject, 0)).toList();
    return boards.erase(shard, keys.get(shard), keys.get(shard).of(counts));
  }

  Boards boards() {
    return boards;
  }

  int shardCount() {
    return shards.size();
  }

  int shardOf(Subject subject) {
    return shards.size() == 1 ? 0 : ClusterTags.indexOf(subject);
  }

  long lagNanos() {
    return shards.stream().mapToLong(Shard::lagNanos).max().orElse(0);
  }
}
