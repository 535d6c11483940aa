package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.StoreException.Reason;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.TokenBucket;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Stands between requests and a store that can fail. No request waits past the timeout, and after a
 * few failures none waits at all, until a probe in the background gets an answer.
 */
public final class StoreGuard implements AutoCloseable {

  private static final Log log = LogFactory.getLog(StoreGuard.class);

  private static final int FAILURES_TO_STOP_ASKING = 3;
  private static final long PROBE_INTERVAL_MILLIS = 250;
  private static final Duration START_UP_PATIENCE = Duration.ofSeconds(3);

  /** It writes, since a replica or a full Redis still answers reads. */
  private static final List<Check> PROBE =
      List.of(
          new Check(
              new Counter("probe", new TokenBucket(1_000_000, 1_000_000, Limit.MAX_COUNT)),
              Subject.EVERYONE,
              1));

  private final Store store;
  private final Duration timeout;
  private final EngineListener listener;
  private final ScheduledExecutorService prober;

  /** Failures since the store was last known to work. */
  private final AtomicInteger failures = new AtomicInteger();

  public StoreGuard(Store store, Duration timeout, EngineListener listener) {
    this.store = store;
    this.timeout = timeout;
    this.listener = listener;
    CustomizableThreadFactory threads = new CustomizableThreadFactory("ratelimit-probe-");
    threads.setDaemon(true);
    this.prober =
        new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
  }

  /** Connects and loads the script, so that the first requests need not. */
  public void warmUp() {
    try {
      answer(PROBE, START_UP_PATIENCE.plus(timeout));
    } catch (StoreException e) {
      failed(e);
    }
  }

  /** Returns whether the failure policies are in force. */
  public boolean isDegraded() {
    return failures.get() > 0;
  }

  /** Returns the store's verdicts, or null if it gave none in time. */
  @Nullable List<Verdict> decide(List<Check> checks) {
    if (failures.get() >= FAILURES_TO_STOP_ASKING) {
      return null;
    }
    long start = System.nanoTime();
    try {
      List<Verdict> verdicts = answer(checks, timeout);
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

  private List<Verdict> answer(List<Check> checks, Duration patience) {
    CompletableFuture<List<Verdict>> answer = store.decide(checks);
    long deadline = System.nanoTime() + patience.toNanos();
    // An interrupt must not become a way around the count, and the wait is short.
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return answer.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
          interrupted = true;
        } catch (TimeoutException e) {
          if (answer.cancel(false)) {
            throw new StoreException(
                Reason.TIMEOUT, "no answer in " + patience.toMillis() + " ms", e);
          }
        } catch (ExecutionException e) {
          throw (StoreException) requireNonNull(e.getCause());
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void failed(StoreException failure) {
    listener.storeFailed(failure.reason());
    if (failures.getAndIncrement() == 0) {
      log.warn(
          "Redis is not counting (%s), so each policy's on-store-failure is in force. %s"
              .formatted(failure.getMessage(), failure.reason().mend()));
      prober.execute(this::probe);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A probe handles its own failure.
  private void probe() {
    try {
      answer(PROBE, timeout);
      log.info("Redis is counting again.");
      failures.set(0);
    } catch (StoreException e) {
      log.debug("Redis is still not counting.", e);
      prober.schedule(this::probe, PROBE_INTERVAL_MILLIS, TimeUnit.MILLISECONDS);
    }
  }
}
