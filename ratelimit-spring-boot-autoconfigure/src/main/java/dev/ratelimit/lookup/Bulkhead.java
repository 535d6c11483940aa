package dev.ratelimit.lookup;

import dev.ratelimit.runtime.ThreadPool;
import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;

/**
 * Limits the number of threads in code that may be slow. Other threads queue for as long as the
 * queue advances. So a burst gets through, but code that hangs does not hold the queue for long.
 */
final class Bulkhead {
  /** Work that takes this long gives up its slot, so that a hung call cannot keep it for ever. */
  static final long OVERDUE_MICROS = 30_000_000;

  /** Bounds the running threads, including those that are overdue. */
  private static final int THREADS_PER_SLOT = 4;

  /** One thread's turn. */
  static final class Turn {
    private final CompletableFuture<Void> granted = new CompletableFuture<>();
    private long sinceMicros;
  }

  private final int slots;
  private final long stallTimeoutNanos;
  private final long totalTimeoutNanos;
  private final Semaphore waiterPermits;
  private final ThreadPool pool;
  private final MicroClock clock;

  private final Set<Turn> queue = new LinkedHashSet<>();
  private final List<Turn> inside = new ArrayList<>();
  private volatile long lastEntryNanos = System.nanoTime();

  /**
   * Creates a bulkhead.
   *
   * @param stallTimeout how long a thread waits while the queue does not advance
   * @param totalTimeout how long a thread waits in all
   */
  Bulkhead(
      int slots,
      Duration stallTimeout,
      Duration totalTimeout,
      int maxWaiters,
      ThreadPool pool,
      MicroClock clock) {
    this.slots = slots;
    this.stallTimeoutNanos = stallTimeout.toNanos();
    this.totalTimeoutNanos = totalTimeout.toNanos();
    this.waiterPermits = new Semaphore(maxWaiters);
    this.pool = pool;
    this.clock = clock;
  }

  /** Runs the work on this thread. Returns false if its turn did not come. */
  boolean run(Runnable work) {
    Turn turn = new Turn();
    long deadline = System.nanoTime() + totalTimeoutNanos;
    // The server's pool grows by one thread, whether this one waits in the queue or hangs in the
    // work.
    pool.waiting(1);
    try {
      join(turn);
      await(
          turn.granted,
          () -> Math.min(deadline - System.nanoTime(), stallTimeoutLeft(lastEntryNanos)));
      if (!stopWaiting(turn)) {
        return false;
      }
      work.run();
      return true;
    } finally {
      leave(turn);
      pool.waiting(-1);
    }
  }

  /** Waits for another thread's work, until that has taken too long. */
  void await(CompletableFuture<Void> work, long startNanos) {
    if (stallTimeoutLeft(startNanos) > 0) {
      pool.waiting(1);
      try {
        await(work, () -> stallTimeoutLeft(startNanos));
      } finally {
        pool.waiting(-1);
      }
    }
  }

  private void await(CompletableFuture<Void> event, LongSupplier nanosLeft) {
    if (event.isDone() || !waiterPermits.tryAcquire()) {
      return;
    }
    try {
      for (long left; !event.isDone() && (left = nanosLeft.getAsLong()) > 0; ) {
        try {
          event.get(left, TimeUnit.NANOSECONDS);
        } catch (TimeoutException | ExecutionException e) {
          // The loop checks again, since the queue may have advanced.
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      waiterPermits.release();
    }
  }

  private long stallTimeoutLeft(long sinceNanos) {
    return stallTimeoutNanos - (System.nanoTime() - sinceNanos);
  }

  private synchronized void join(Turn turn) {
    queue.add(turn);
    grant();
  }

  /** Returns whether the turn was granted in time. */
  private synchronized boolean stopWaiting(Turn turn) {
    return !queue.remove(turn);
  }

  private synchronized void leave(Turn turn) {
    queue.remove(turn);
    inside.remove(turn);
    grant();
  }

  private void grant() {
    long now = clock.nowMicros();
    long busy = inside.stream().filter(turn -> now - turn.sinceMicros < OVERDUE_MICROS).count();
    for (Iterator<Turn> waiting = queue.iterator();
        waiting.hasNext() && busy < slots && inside.size() < slots * THREADS_PER_SLOT;
        busy++) {
      Turn turn = waiting.next();
      waiting.remove();
      turn.sinceMicros = now;
      inside.add(turn);
      lastEntryNanos = System.nanoTime();
      turn.granted.complete(null);
    }
  }
}
