package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.TokenBucket;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Stands between requests and a store that can fail. No request waits past the timeout, and after a
 * failure none waits at all, until a probe in the background gets an answer.
 */
public final class StoreGuard implements AutoCloseable {

  private static final Log log = LogFactory.getLog(StoreGuard.class);

  private static final int MAX_UNSENT = 10_000;
  private static final long PROBE_INTERVAL_MILLIS = 250;
  private static final Duration START_UP_PATIENCE = Duration.ofSeconds(3);

  /** It writes, since a replica or a full Redis still answers reads. */
  private static final List<Check> PROBE =
      List.of(
          new Check(
              new Counter("probe", new TokenBucket(1_000_000, 1_000_000, Limit.MAX_COUNT)),
              Subject.EVERYONE,
              1));

  /** A request that has been sent. */
  @FunctionalInterface
  interface Pending {
    Pending NOTHING = () -> {};

    /** Blocks until it is done, has failed or has timed out. */
    void await();

    default Pending and(Pending other) {
      return () -> {
        await();
        other.await();
      };
    }
  }

  private final Store store;
  private final Duration timeout;
  private final Patience patience = new Patience(System::nanoTime);
  private final EngineListener listener;
  private final ScheduledExecutorService prober = Daemons.scheduler("ratelimit-probe-");

  private final AtomicBoolean degraded = new AtomicBoolean();
  private final Queue<List<Check>> unsent = new LinkedBlockingQueue<>(MAX_UNSENT);

  public StoreGuard(Store store, Duration timeout, EngineListener listener) {
    this.store = store;
    this.timeout = timeout;
    this.listener = listener;
  }

  /** Connects and loads the script, so that the first requests need not. */
  public void warmUp() {
    try {
      patience.await(store.decide(PROBE), START_UP_PATIENCE.plus(timeout));
    } catch (StoreException e) {
      failed(e);
    }
  }

  /** Returns whether the failure policies are in force. */
  public boolean isDegraded() {
    return degraded.get();
  }

  /** Returns the store's verdicts, or null if it gave none in time. */
  @Nullable List<Verdict> decide(List<Check> checks) {
    return isDegraded() ? null : await(store.decide(checks));
  }

  /**
   * Sends a request whose verdicts nobody needs, without blocking.
   *
   * @param repeatable whether doing it twice is harmless, so that it can be sent again after a
   *     failure
   */
  Pending send(List<Check> checks, boolean repeatable) {
    if (isDegraded()) {
      if (repeatable) {
        unsent.offer(checks);
      }
      return Pending.NOTHING;
    }
    CompletableFuture<List<Verdict>> answer = store.decide(checks);
    if (repeatable) {
      var unused =
          answer.exceptionally(
              failure -> {
                unsent.offer(checks);
                return List.of();
              });
    }
    return () -> {
      if (!isDegraded()) {
        await(answer);
      }
    };
  }

  private @Nullable List<Verdict> await(CompletableFuture<List<Verdict>> answer) {
    long start = System.nanoTime();
    try {
      List<Verdict> verdicts = patience.await(answer, timeout);
      listener.storeAnswered(System.nanoTime() - start);
      return verdicts;
    } catch (StoreException e) {
      failed(e);
      return null;
    }
  }

  @Override
  public void close() {
    prober.shutdownNow();
    store.close();
  }

  private void failed(StoreException failure) {
    listener.storeFailed(failure.reason());
    if (degraded.compareAndSet(false, true)) {
      log.warn(
          "Redis is not counting (%s), so each policy's on-store-failure is in force. %s"
              .formatted(failure.getMessage(), failure.reason().mend()));
      prober.execute(this::probe);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A probe handles its own failure.
  private void probe() {
    try {
      patience.await(store.decide(PROBE), timeout);
      log.info("Redis is counting again.");
      degraded.set(false);
      for (int left = unsent.size(); left > 0; left--) {
        send(unsent.remove(), true);
      }
    } catch (StoreException e) {
      log.debug("Redis is still not counting.", e);
      prober.schedule(this::probe, PROBE_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
    }
  }
}
