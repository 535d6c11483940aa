package dev.ratelimit.store.redis;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Daemons;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps counts in Redis, and decides concurrent requests in shared script calls. */
public final class RedisStore implements Store, Boards {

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
  public CompletableFuture<List<Verdict>> decide(List<Check> checks) {
    return deployment.call(keys -> keys.decide(checks));
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, Subject subject) {
    return deployment.call(keys -> keys.erase(counters, subject).thenApply(erased -> true));
  }

  @Override
  public Boards boards() {
    return this;
  }

  @Override
  public CompletableFuture<Page> read(Board board, Page known) {
    return deployment.call(keys -> keys.boards().read(board, known));
  }

  @Override
  public CompletableFuture<Page> post(Board board, Note note) {
    return deployment.call(keys -> keys.boards().post(board, note));
  }

  @Override
  public int shardCount() {
    Keyspace keys = deployment.keyspace();
    return keys == null ? 1 : keys.shardCount();
  }

  @Override
  public int shardOf(Subject subject) {
    Keyspace keys = deployment.keyspace();
    return keys == null ? 0 : keys.shardOf(subject);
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
