package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Daemons;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.TokenBucket;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.IntPredicate;

/** Tries, in the background, the shards that are not known to be up. */
final class Prober {
  private static final long INTERVAL_MILLIS = 250;

  /** It is written to, since a replica or a full Redis still answers reads. */
  private static final Counter COUNTER =
      new Counter("probe", new TokenBucket(1_000_000, 1_000_000, Limit.MAX_COUNT));

  private final Store store;
  private final Breakers breakers;
  private final Patience patience;
  private final Duration timeout;
  private final Runnable onRecovery;
  private final Map<Integer, List<Check>> probes = new HashMap<>();
  private final ScheduledExecutorService thread = Daemons.scheduler("ratelimit-probe-");
  private final AtomicBoolean running = new AtomicBoolean();

  /** The callback runs, on any thread, after a shard has come back. */
  Prober(Store store, Breakers breakers, Patience patience, Duration timeout, Runnable onRecovery) {
    this.store = store;
    this.breakers = breakers;
    this.patience = patience;
    this.timeout = timeout;
    this.onRecovery = onRecovery;
    for (int i = 0; probes.size() < store.shardCount(); i++) {
      Subject subject = new Subject(Subject.Kind.EVERYONE, Integer.toString(i));
      probes.putIfAbsent(store.shardOf(subject), List.of(new Check(COUNTER, subject, 1)));
    }
  }

  /** Probes until the outage is over. */
  void start() {
    if (!running.getAndSet(true)) {
      thread.execute(this::round);
    }
  }

  /** Probes the chosen shards at once, without waiting. Each is up as soon as it answers. */
  Map<Integer, CompletableFuture<List<Verdict>>> send(IntPredicate chosen) {
    Map<Integer, CompletableFuture<List<Verdict>>> answers = new HashMap<>();
    probes.forEach(
        (shard, checks) -> {
          if (chosen.test(shard)) {
            CompletableFuture<List<Verdict>> answer = store.decide(checks);
            answers.put(shard, answer);
            var unused = answer.thenRun(() -> recovered(shard));
          }
        });
    return answers;
  }

  /** As {@link #send}, and waits for them all. */
  void probe(IntPredicate chosen, Duration within, BiConsumer<Integer, StoreException> onFailure) {
    long start = System.nanoTime();
    send(chosen)
        .forEach(
            (shard, answer) -> {
              try {
                patience.await(answer, start, within);
              } catch (StoreException e) {
                onFailure.accept(shard, e);
              }
            });
  }

  void close() {
    thread.shutdownNow();
  }

  private void recovered(int shard) {
    breakers.answered(shard);
    onRecovery.run();
  }

  private void round() {
    probe(shard -> breakers.of(shard) != Breakers.State.UP, timeout, breakers::failed);
    running.set(false);
    if (breakers.outage() != null && !running.getAndSet(true)) {
      var unused = thread.schedule(this::round, INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
    }
  }
}
