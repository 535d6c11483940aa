package dev.ratelimit.engine.guard;

import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;

/**
 * Probes the shards that are not known to be up. It runs in the background, so no request waits for
 * a probe.
 */
final class HealthProbe {

  static final long INTERVAL_MICROS = 250_000;

  /** It is written to, since a replica or a full Redis still answers reads. */
  private static final Counter COUNTER =
      new Counter("probe", new TokenBucket(1_000_000, 1_000_000, Limit.MAX_COUNT));

  /** These need commands of their own, which Redis may refuse. */
  private static final List<Counter> OTHER_KINDS =
      List.of(
          new Counter("probe", new SlidingLog(SlidingLog.MAX_CAPACITY, 1_000)),
          new Counter("probe", new Concurrency(1)));

  private final Store store;
  private final CircuitBreaker breaker;
  private final TimeoutWatchdog watchdog;
  private final Scheduler scheduler;
  private final Duration timeout;
  private final Set<Counter> counters = new CopyOnWriteArraySet<>(List.of(COUNTER));
  private final Set<Integer> beingProbed = ConcurrentHashMap.newKeySet();

  HealthProbe(
      Store store,
      CircuitBreaker breaker,
      TimeoutWatchdog watchdog,
      Scheduler scheduler,
      Duration timeout) {
    this.store = store;
    this.breaker = breaker;
    this.watchdog = watchdog;
    this.scheduler = scheduler;
    this.timeout = timeout;
  }

  /** Makes probes fail wherever requests under these limits would. */
  void register(List<Limit> limits) {
    OTHER_KINDS.stream()
        .filter(kind -> limits.stream().anyMatch(kind.limit().getClass()::isInstance))
        .forEach(counters::add);
  }

  /** Probes each shard that is not up, until it is. */
  void start() {
    for (int shard = 0; shard < store.shardCount(); shard++) {
      if (breaker.of(shard) != CircuitBreaker.State.UP && beingProbed.add(shard)) {
        int probed = shard;
        // Scheduled, because the failed call's callback may be running inside the store's own code.
        scheduler.schedule(() -> probeUntilUp(probed), 0);
      }
    }
  }

  /** Writes to one shard. The future fails with a {@link StoreException} if that does. */
  CompletableFuture<?> probe(int shard, Duration within) {
    LimitKey key = store.keyIn(shard);
    CompletableFuture<?> answer =
        store.decide(counters.stream().map(counter -> new Check(counter, key, 1)).toList());
    watchdog.watch(answer, answer, scheduler.nanoTime(), within, TimeoutWatchdog.MAX_EXTENSION);
    return answer;
  }

  private void probeUntilUp(int shard) {
    var unused =
        probe(shard, timeout)
            .whenComplete(
                (results, failure) -> {
                  if (failure == null) {
                    beingProbed.remove(shard);
                    breaker.answered(shard);
                  } else {
                    breaker.failed(shard, StoreException.of(failure));
                    scheduler.schedule(() -> probeUntilUp(shard), INTERVAL_MICROS);
                  }
                  start();
                });
  }
}
