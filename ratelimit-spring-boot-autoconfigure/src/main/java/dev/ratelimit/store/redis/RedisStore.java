package dev.ratelimit.store.redis;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.support.Daemons;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps counts in Redis, and decides concurrent requests in shared script calls. */
public final class RedisStore implements Store, SharedRecords {

  private static final Log log = LogFactory.getLog(RedisStore.class);

  private final RedisOptions options;
  private final ScheduledExecutorService timer = Daemons.scheduler("ratelimit-batches-");
  private final FactoryWatcher factory;
  private volatile Deployment deployment;

  /**
   * Does not connect; the first request does.
   *
   * @throws IllegalArgumentException if the key prefix does not suit this Redis
   */
  public RedisStore(RedisConnectionFactory bean, RedisOptions options) {
    this.options = options;
    this.factory = new FactoryWatcher(bean);
    this.deployment = new Deployment(factory.current(), options, timer);
    factory.onChange(this::moveTo);
  }

  @Override
  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    return deployment.call(keys -> keys.decide(checks));
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    return deployment.call(keys -> keys.erase(counters, limitKey).thenApply(erased -> true));
  }

  @Override
  public SharedRecords sharedRecords() {
    return this;
  }

  @Override
  public CompletableFuture<Snapshot> read(RecordSet set, Snapshot known) {
    return deployment.call(keys -> keys.sharedRecords().read(set, known));
  }

  @Override
  public CompletableFuture<Snapshot> post(RecordSet set, Item item) {
    return deployment.call(keys -> keys.sharedRecords().post(set, item));
  }

  @Override
  public int shardCount() {
    Keyspace keys = deployment.keyspace();
    return keys == null ? 1 : keys.shardCount();
  }

  @Override
  public int shardOf(LimitKey limitKey) {
    Keyspace keys = deployment.keyspace();
    return keys == null ? 0 : keys.shardOf(limitKey);
  }

  @Override
  public long lagNanos() {
    return deployment.lagNanos();
  }

  @Override
  public void close() {
    factory.close();
    timer.shutdownNow();
    deployment.close();
  }

  /** Returns what closes the old connections, once their calls have had time to end. */
  private Runnable moveTo(RedisConnectionFactory refreshed) {
    Deployment old = deployment;
    deployment = new Deployment(refreshed, options, timer);
    log.debug("The Redis connection factory was replaced, so the limiter connects again.");
    return old::close;
  }
}
