package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.StoreException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;

/**
 * Waits for a store's answer, and tells a silent store from a node that is too busy to hear it.
 *
 * <p>Waiters wake up now and then. If one wakes late, or finds a thread that talks to the store
 * held up, this JVM has stalled, for garbage collection or for want of a CPU, and the timeout
 * starts again for all of them. Otherwise every burst on a cold node would be decided by the
 * failure policy, with Redis in good health.
 */
final class Patience {

  private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
  private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
  private static final long MAX_EXTENSION_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final LongSupplier nanoTime;
  private final LongSupplier storeLagNanos;
  private volatile long lastStallNanos;

  Patience(LongSupplier nanoTime, LongSupplier storeLagNanos) {
    this.storeLagNanos = storeLagNanos;
    this.nanoTime = nanoTime;
    this.lastStallNanos = nanoTime.getAsLong();
  }

  /**
   * Returns the answer, or throws its {@link StoreException}, or cancels it and throws a timeout,
   * which counts from the start in nanoseconds.
   */
  <T> T await(CompletableFuture<T> answer, long start, Duration timeout) {
    return await(answer, start, timeout, 0);
  }

  /** For a request that has already waited so many nanoseconds past an earlier timeout. */
  <T> T await(CompletableFuture<T> answer, long start, Duration timeout, long overrunNanos) {
    long now = nanoTime.getAsLong();
    // An interrupt must not become a way around the count, and the wait is short.
    boolean interrupted = false;
    try {
      while (true) {
        long extension =
            Math.max(0, Math.min(lastStallNanos - start, MAX_EXTENSION_NANOS - overrunNanos));
        long left = timeout.toNanos() + extension - (now - start);
        if (left <= 0 && answer.cancel(false)) {
          throw new StoreException(
              StoreException.Reason.TIMEOUT, "no answer in " + timeout.toMillis() + " ms", null);
        }
        long slice = Math.min(left, SLICE_NANOS);
        try {
          return answer.get(slice, TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
          throw (StoreException) requireNonNull(e.getCause());
        } catch (CancellationException e) {
          throw new StoreException(StoreException.Reason.TIMEOUT, "another waiter gave up", e);
        } catch (InterruptedException | TimeoutException e) {
          interrupted |= e instanceof InterruptedException;
          long due = now + slice;
          now = nanoTime.getAsLong();
          // Schedulers favour threads that sleep, so a waiter can be on time while others starve.
          if (now - due > STALL_NANOS || storeLagNanos.getAsLong() > STALL_NANOS) {
            lastStallNanos = now;
          }
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
