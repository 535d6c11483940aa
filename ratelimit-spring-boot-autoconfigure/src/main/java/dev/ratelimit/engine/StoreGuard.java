package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Stands between requests and a store that can fail. No request waits past the timeout, and after a
 * failure none waits for that shard at all, until a probe in the background gets an answer.
 */
public final class StoreGuard implements AutoCloseable {
  private static final int MAX_UNSENT = 10_000;
  private static final Duration UNHURRIED = Duration.ofSeconds(1);
  private static final Duration START_UP_PATIENCE = Duration.ofSeconds(3);

  /** A request that has been sent. */
  @FunctionalInterface
  interface Pending {
    Pending NOTHING = () -> {};

    /** Blocks until it is done, has failed or has timed out. */
    void await();

    default Pending and(Pending other) {
      return other.equals(NOTHING)
          ? this
          : () -> {
            await();
            other.await();
          };
    }
  }

  private final Store store;
  private final Duration timeout;
  private final Patience patience;
  private final EngineListener listener;
  private final Breakers breakers;
  private final Prober prober;
  private final Queue<List<Check>> unsent = new LinkedBlockingQueue<>(MAX_UNSENT);

  public StoreGuard(Store store, Duration timeout, EngineListener listener, Events events) {
    this.store = store;
    this.timeout = timeout;
    this.listener = listener;
    this.patience = new Patience(System::nanoTime, store::lagNanos);
    this.breakers = new Breakers(store::shardCount, events);
    this.prober = new Prober(store, breakers, patience, timeout, this::sendUnsent);
  }

  /** Makes probes fail wherever requests under these limits would. */
  void cover(List<Limit> inUse) {
    prober.cover(inUse);
  }

  /**
   * Returns the answer to a call that no request waits for. Its failure is thrown, and trips
   * nothing.
   */
  <T> T insist(Function<Store, CompletableFuture<T>> call) {
    return patience.await(call.apply(store), System.nanoTime(), timeout.plus(UNHURRIED));
  }

  /** Connects and loads the script, so that the first requests need not. */
  void warmUp() {
    int known = store.shardCount();
    prober.probe(shard -> true, START_UP_PATIENCE.plus(timeout), this::failed);
    // The first call may have shown that there are more shards.
    prober.probe(
        shard -> shard >= known && !isDown(0), START_UP_PATIENCE.plus(timeout), this::failed);
  }

  @Nullable Outage outage() {
    return breakers.outage();
  }

  int shardOf(Subject subject) {
    return store.shardOf(subject);
  }

  /** Returns the store's verdicts on checks of one shard, or null if it gave none in time. */
  @Nullable List<Verdict> decide(List<Check> checks, @Nullable Grace grace) {
    int shard = shardOf(checks.get(0).subject());
    return isDown(shard) ? null : await(shard, store.decide(checks), grace);
  }

  /**
   * Sends a request whose verdicts nobody needs, without blocking.
   *
   * @param repeatable whether doing it twice is harmless, so that it can be sent again after a
   *     failure
   */
  Pending send(List<Check> checks, boolean repeatable) {
    int shard = shardOf(checks.get(0).subject());
    if (isDown(shard)) {
      // The shard may have come back, and the queue been emptied, since it was looked at.
      if (repeatable && unsent.offer(checks) && !isDown(shard)) {
        sendUnsent();
      }
      return Pending.NOTHING;
    }
    CompletableFuture<List<Verdict>> answer = store.decide(checks);
    var unused =
        answer.exceptionally(
            failure -> {
              if (repeatable) {
                unsent.offer(checks);
              }
              if (failure instanceof StoreException cause) {
                trip(shard, cause);
              }
              return List.of();
            });
    return () -> {
      if (breakers.of(shard) == Breakers.State.UP) {
        await(shard, answer, null);
      }
    };
  }

  /**
   * Asks without blocking. The callback gets null if the store fails, or times out while it is
   * awaited.
   */
  Pending askLater(List<Check> checks, Consumer<@Nullable List<Verdict>> then) {
    int shard = shardOf(checks.get(0).subject());
    if (isDown(shard)) {
      then.accept(null);
      return Pending.NOTHING;
    }
    CompletableFuture<List<Verdict>> answer = store.decide(checks);
    CompletableFuture<?> heard =
        answer.handle(
            (verdicts, failure) -> {
              if (failure instanceof StoreException cause) {
                failed(shard, cause);
              }
              then.accept(verdicts);
              return true;
            });
    return () -> {
      if (isDown(shard)) {
        answer.cancel(false);
      } else if (!answer.isDone()) {
        await(shard, answer, null);
      }
      heard.join();
    };
  }

  @Override
  public void close() {
    prober.close();
    store.close();
  }

  boolean isDown(int shard) {
    return breakers.of(shard) == Breakers.State.DOWN;
  }

  private @Nullable List<Verdict> await(
      int shard, CompletableFuture<List<Verdict>> answer, @Nullable Grace grace) {
    long start = System.nanoTime();
    try {
      List<Verdict> verdicts =
          grace != null && grace.hasBegun()
              ? patience.await(
                  answer,
                  grace.startNanos(),
                  timeout.dividedBy(Grace.PARTS_OF_A_TIMEOUT),
                  grace.overrunNanos())
              : patience.await(answer, start, timeout);
      listener.storeAnswered(System.nanoTime() - start);
      return verdicts;
    } catch (StoreException e) {
      if (grace != null && e.reason() == StoreException.Reason.TIMEOUT) {
        if (grace.hasBegun()) {
          // So short a wait says nothing about this shard.
          listener.storeFailed(e.reason());
          return null;
        }
        grace.begin(start + timeout.toNanos());
      }
      failed(shard, e);
      return null;
    }
  }

  private void failed(int shard, StoreException failure) {
    listener.storeFailed(failure.reason());
    trip(shard, failure);
  }

  private void trip(int shard, StoreException failure) {
    if (breakers.failed(shard, failure)) {
      prober.send(other -> breakers.of(other) == Breakers.State.SUSPECT);
    }
    prober.start();
  }

  /** Those of a shard that is still down go back into the queue. */
  private void sendUnsent() {
    List<Check> checks;
    for (int left = unsent.size(); left > 0 && (checks = unsent.poll()) != null; left--) {
      send(checks, true);
    }
  }
}
