package dev.ratelimit.store.redis;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.redis.connection.Topology;
import dev.ratelimit.support.Daemons;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps counts in Redis, and decides concurrent requests in shared script calls. */
public final class RedisStore implements Store, SharedRecords, OverrideStore {

  private static final Logger log = LoggerFactory.getLogger(RedisStore.class);

  private final RedisOptions options;
  private final ScheduledExecutorService timer = Daemons.scheduler("ratelimit-batches-");
  private final Topology.Source source;
  private volatile LazyKeyspace keyspace;

  /**
   * Does not connect; the first request does.
   *
   * @throws IllegalArgumentException if the key prefix does not suit this Redis
   */
  public RedisStore(Topology.Source source, RedisOptions options) {
    this.options = options;
    this.source = source;
    this.keyspace = new LazyKeyspace(source.current(), options, timer);
    source.onChange(this::moveTo);
  }

  @Override
  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    return keyspace.call(keys -> keys.decide(checks));
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    return keyspace.call(keys -> keys.erase(counters, limitKey).thenApply(erased -> true));
  }

  @Override
  public SharedRecords sharedRecords() {
    return this;
  }

  @Override
  public CompletableFuture<Snapshot> read(RecordSet set, Snapshot known) {
    return keyspace.call(keys -> keys.sharedRecords().read(set, known));
  }

  @Override
  public CompletableFuture<Snapshot> post(RecordSet set, Item item) {
    return keyspace.call(keys -> keys.sharedRecords().post(set, item));
  }

  @Override
  public CompletableFuture<Snapshot> mark(RecordSet set, String id) {
    return keyspace.call(keys -> keys.sharedRecords().mark(set, id));
  }

  @Override
  public OverrideStore overrides() {
    return this;
  }

  @Override
  public CompletableFuture<Changes> changesSince(Position known) {
    return keyspace.call(keys -> keys.sharedRecords().overrides().changesSince(known));
  }

  @Override
  public CompletableFuture<Pages> load(int firstPage) {
    return keyspace.call(keys -> keys.sharedRecords().overrides().load(firstPage));
  }

  @Override
  public CompletableFuture<Optional<Position>> write(Write how, Position known, List<Item> items) {
    return keyspace.call(keys -> keys.sharedRecords().overrides().write(how, known, items));
  }

  @Override
  public @Nullable String evictionPolicy() {
    return keyspace.evictionPolicy();
  }

  @Override
  public int shardCount() {
    Keyspace keys = keyspace.keyspace();
    return keys == null ? 1 : keys.shardCount();
  }

  @Override
  public int shardOf(LimitKey limitKey) {
    Keyspace keys = keyspace.keyspace();
    return keys == null ? 0 : keys.shardOf(limitKey);
  }

  @Override
  public long serverId(int shard) {
    Keyspace keys = keyspace.keyspace();
    return keys == null ? 0 : keys.serverId(shard);
  }

  @Override
  public long lagNanos() {
    return keyspace.lagNanos();
  }

  @Override
  public void close() {
    source.close();
    timer.shutdownNow();
    keyspace.close();
  }

  /** Returns what closes the old connections, once their calls have had time to end. */
  private Runnable moveTo(Topology refreshed) {
    LazyKeyspace old = keyspace;
    keyspace = new LazyKeyspace(refreshed, options, timer);
    log.debug("The Redis connection factory was replaced, so the limiter connects again.");
    return old::close;
  }
}
