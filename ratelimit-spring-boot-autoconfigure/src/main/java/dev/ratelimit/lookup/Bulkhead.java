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
 * Lets a few threads at a time into code that may be slow. The others wait in turn while the queue
 * moves, so a burst gets through and a hang holds nobody else for long.
 */
final class Bulkhead {
  /** Work that takes this long is written off, so that a call which never returns costs no slot. */
  static final long OVERDUE_MICROS = 30_000_000;

  /** Bounds the threads that are inside, written off or not. */
  private static final int THREADS_PER_SLOT = 4;

  /** One thread's turn. */
  static final class Turn {
    private final CompletableFuture<Void> granted = new CompletableFuture<>();
    private long sinceMicros;
  }

  private final int slots;
  private final long maxWaitNanos;
  private final long longestWaitNanos;
  private final Semaphore waitingPlaces;
  private final ThreadPool pool;
  private final MicroClock clock;

  private final Set<Turn> queue = new LinkedHashSet<>();
  private final List<Turn> inside = new ArrayList<>();
  private volatile long lastEntryNanos = System.nanoTime();

  /**
   * Creates a bulkhead.
   *
   * @param maxWait how long threads wait for a queue that does not move
   * @param longestWait how long they wait for one that does
   */
  Bulkhead(
      int slots,
      Duration maxWait,
      Duration longestWait,
      int waitingPlaces,
      ThreadPool pool,
      MicroClock clock) {
    this.slots = slots;
    this.maxWaitNanos = maxWait.toNanos();
    this.longestWaitNanos = longestWait.toNanos();
    this.waitingPlaces = new Semaphore(waitingPlaces);
    this.pool = pool;
    this.clock = clock;
  }

  /** Runs the work on this thread. Returns false if its turn did not come. */
  boolean run(Runnable work) {
    Turn turn = new Turn();
    long deadline = System.nanoTime() + longestWaitNanos;
    // The server's pool makes up for this thread, whether it waits or hangs inside.
    pool.waiting(1);
    try {
      join(turn);
      await(
          turn.granted, () -> Math.min(deadline - System.nanoTime(), maxWaitLeft(lastEntryNanos)));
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
    if (maxWaitLeft(startNanos) > 0) {
      pool.waiting(1);
      try {
        await(work, () -> maxWaitLeft(startNanos));
      } finally {
        pool.waiting(-1);
      }
    }
  }

  private void await(CompletableFuture<Void> event, LongSupplier nanosLeft) {
    if (event.isDone() || !waitingPlaces.tryAcquire()) {
      return;
    }
    try {
      for (long left; !event.isDone() && (left = nanosLeft.getAsLong()) > 0; ) {
        try {
          event.get(left, TimeUnit.NANOSECONDS);
        } catch (TimeoutException | ExecutionException e) {
          // The loop looks again, since the queue may have moved.
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      waitingPlaces.release();
    }
  }

  private long maxWaitLeft(long sinceNanos) {
    return maxWaitNanos - (System.nanoTime() - sinceNanos);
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
