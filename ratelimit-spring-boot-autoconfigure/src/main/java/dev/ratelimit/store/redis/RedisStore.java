package dev.ratelimit.store.redis;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Daemons;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps counts in Redis, and decides concurrent requests in shared script calls. */
public final class RedisStore implements Store {
  private final Topology topology;
  private final List<RedisKeys> keys;
  private final List<Shard> shards;
  private final RedisBoards boards;
  private final ScheduledExecutorService timer = Daemons.scheduler("ratelimit-batches-");

  /**
   * Does not connect; the first request does.
   *
   * @param timeout how long requests wait, after which a call that reaches Redis charges nothing
   * @param applicationClock the clock to decide by, or null for Redis's own
   * @throws IllegalArgumentException if the prefix does not suit this Redis
   */
  public RedisStore(
      RedisConnectionFactory factory,
      String keyPrefix,
      Duration timeout,
      @Nullable MicroClock applicationClock) {
    this.topology = Topology.of(factory, timeout);
    this.keys =
        topology.cluster() ? RedisKeys.byTag(keyPrefix) : List.of(RedisKeys.untagged(keyPrefix));
    this.boards = new RedisBoards(topology.router(), keys.get(0), applicationClock);
    this.shards =
        IntStream.range(0, keys.size())
            .mapToObj(
                i ->
                    new Shard(
                        keys.get(i),
                        call -> topology.router().run(i, call),
                        timeout,
                        applicationClock,
                        timer))
            .toList();
  }

  @Override
  public CompletableFuture<List<Verdict>> decide(List<Check> checks) {
    return shards.get(shardOf(checks.get(0).subject())).decide(checks);
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, Subject subject) {
    int shard = shardOf(subject);
    return boards.erase(
        shard,
        keys.get(shard)
            .of(counters.stream().map(counter -> new Check(counter, subject, 0)).toList()));
  }

  @Override
  public Boards boards() {
    return boards;
  }

  @Override
  public int shardCount() {
    return shards.size();
  }

  @Override
  public int shardOf(Subject subject) {
    return shards.size() == 1 ? 0 : ClusterTags.indexOf(subject);
  }

  @Override
  public long lagNanos() {
    return shards.stream()
        .mapToLong(Shard::lagNanos)
        .reduce(topology.lagNanos().getAsLong(), Math::max);
  }

  @Override
  public void close() {
    timer.shutdownNow();
    topology.router().close();
  }
}
