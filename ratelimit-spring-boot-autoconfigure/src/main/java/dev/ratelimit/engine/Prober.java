package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Daemons;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.SlidingLog;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.TokenBucket;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArraySet;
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

  /** These need commands of their own, which Redis may refuse. */
  private static final List<Counter> OTHER_KINDS =
      List.of(
          new Counter("probe", new SlidingLog(SlidingLog.MAX_CAPACITY, 1_000)),
          new Counter("probe", new Concurrency(1)));

  private final Store store;
  private final Breakers breakers;
  private final Patience patience;
  private final Duration timeout;
  private final Runnable onRecovery;
  private final Set<Counter> counters = new CopyOnWriteArraySet<>(List.of(COUNTER));
  private final ScheduledExecutorService thread = Daemons.scheduler("ratelimit-probe-");
  private final AtomicBoolean running = new AtomicBoolean();

  /** The callback runs, on any thread, after a shard has come back. */
  Prober(Store store, Breakers breakers, Patience patience, Duration timeout, Runnable onRecovery) {
    this.store = store;
    this.breakers = breakers;
    this.patience = patience;
    this.timeout = timeout;
    this.onRecovery = onRecovery;
  }

  /** Makes probes fail wherever requests under these limits would. */
  void cover(List<Limit> limits) {
    OTHER_KINDS.stream()
        .filter(kind -> limits.stream().anyMatch(kind.limit().getClass()::isInstance))
        .forEach(counters::add);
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
    subjectsByShard()
        .forEach(
            (shard, subject) -> {
              if (chosen.test(shard)) {
                CompletableFuture<List<Verdict>> answer =
                    store.decide(
                        counters.stream().map(counter -> new Check(counter, subject, 1)).toList());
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

  private Map<Integer, Subject> subjectsByShard() {
    Map<Integer, Subject> subjects = new HashMap<>();
    for (int i = 0; subjects.size() < store.shardCount(); i++) {
      Subject subject = new Subject(Subject.Kind.EVERYONE, Integer.toString(i));
      subjects.putIfAbsent(store.shardOf(subject), subject);
    }
    return subjects;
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
