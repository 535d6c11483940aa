package dev.ratelimit.engine.guard;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A store with a timeout and a circuit breaker. No call waits past the timeout. After a failure,
 * calls to that shard fail at once, until a probe in the background gets an answer.
 */
public final class GuardedStore implements Store {

  private static final Duration START_UP_TIMEOUT = Duration.ofSeconds(3);
  private static final Duration MORE_FOR_OPERATORS = Duration.ofSeconds(1);

  private final Store store;
  private final Duration timeout;

  /**
   * The timeout for a suspect shard, so that one request does not wait a full timeout for each
   * unresponsive shard.
   */
  private final Duration shortTimeout;

  private final Scheduler scheduler;
  private final StoreListener listener;
  private final TimeoutWatchdog watchdog;
  private final CircuitBreaker breaker;
  private final HealthProbe probe;

  public GuardedStore(
      Store store,
      Duration timeout,
      Scheduler scheduler,
      StoreListener listener,
      Consumer<RateLimitEvent> events) {
    this.store = store;
    this.timeout = timeout;
    this.shortTimeout = timeout.dividedBy(5);
    this.scheduler = scheduler;
    this.listener = listener;
    this.watchdog = new TimeoutWatchdog(scheduler, timeout, store::lagNanos);
    this.breaker = new CircuitBreaker(store::shardCount, events);
    this.probe = new HealthProbe(store, breaker, watchdog, scheduler, timeout);
  }

  @Override
  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    int shard = shardOf(checks.get(0).limitKey());
    CircuitBreaker.State state = breaker.of(shard);
    if (state == CircuitBreaker.State.DOWN) {
      return CompletableFuture.failedFuture(StoreException.CIRCUIT_OPEN);
    }
    boolean suspect = state == CircuitBreaker.State.SUSPECT;
    long start = scheduler.nanoTime();
    CompletableFuture<List<CheckResult>> call = store.decide(checks);
    // A timeout withdraws a charge, but a refund stays queued: late is better than lost.
    CompletableFuture<List<CheckResult>> answer = checks.get(0).cost() < 0 ? call.copy() : call;
    watchdog.watch(
        answer,
        call,
        start,
        suspect ? shortTimeout : timeout,
        suspect ? Duration.ZERO : TimeoutWatchdog.MAX_EXTENSION);
    return answer.whenComplete(
        (results, failure) -> {
          if (failure == null) {
            listener.storeAnswered(scheduler.nanoTime() - start);
          } else {
            failed(shard, StoreException.of(failure), suspect);
          }
        });
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    return forOperator(store.erase(counters, limitKey));
  }

  @Override
  public SharedRecords sharedRecords() {
    return store.sharedRecords();
  }

  @Override
  public int shardCount() {
    return store.shardCount();
  }

  @Override
  public int shardOf(LimitKey limitKey) {
    return store.shardOf(limitKey);
  }

  @Override
  public boolean isAvailable(int shard) {
    return breaker.of(shard) != CircuitBreaker.State.DOWN;
  }

  @Override
  public long serverId(int shard) {
    return store.serverId(shard);
  }

  @Override
  public @Nullable String evictionPolicy() {
    return store.evictionPolicy();
  }

  /**
   * Applies a longer timeout to a call on the unguarded store. A failure does not open the circuit
   * breaker.
   */
  public <T> CompletableFuture<T> forOperator(CompletableFuture<T> answer) {
    watchdog.watch(
        answer,
        answer,
        scheduler.nanoTime(),
        timeout.plus(MORE_FOR_OPERATORS),
        TimeoutWatchdog.MAX_EXTENSION);
    return answer;
  }

  /** Makes probes fail wherever requests under these limits would. */
  public void registerProbes(List<Limit> inUse) {
    probe.register(inUse);
  }

  /** Connects to every shard and loads the script, so that the first requests need not. */
  public CompletableFuture<Void> warmUp() {
    int known = shardCount();
    // The first call may show that there are more shards.
    return warmUp(0, known).thenCompose(done -> warmUp(known, shardCount()));
  }

  /** Returns the current outage, or null if there is none. */
  public @Nullable Outage outage() {
    return breaker.outage();
  }

  @Override
  public void close() {
    breaker.close();
    watchdog.close();
    store.close();
  }

  private CompletableFuture<Void> warmUp(int from, int to) {
    return Futures.all(
        IntStream.range(from, to)
            .mapToObj(
                shard ->
                    probe
                        .probe(shard, START_UP_TIMEOUT.plus(timeout))
                        .handle(
                            (results, failure) -> {
                              if (failure != null) {
                                failed(shard, StoreException.of(failure), false);
                              }
                              return true;
                            }))
            .toList());
  }

  private void failed(int shard, StoreException failure, boolean hadShortTimeout) {

    listener.storeFailed(failure.reason());
    // Neither a full queue on this node nor a short wait says that the shard is down.
    if (failure.reason() != StoreException.Reason.OVERLOAD
        && !(hadShortTimeout && failure.reason() == StoreException.Reason.TIMEOUT)) {

      breaker.failed(shard, failure);
      probe.start();
    }
  }
}
