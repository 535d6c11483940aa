package dev.ratelimit.threads;

import dev.ratelimit.runtime.ThreadPool;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A bounded pool for blocking work that comes from event loops. A thread that waits for a slot or a
 * lookup does not count toward the bound. The wait queue and the bulkheads bound those threads.
 *
 * <p>Waking threads is most of what a decision costs. So a submitter wakes a thread only if none is
 * already waking. Each woken thread wakes the next, and a thread that is done takes more work
 * without sleeping.
 */
public final class Workers implements AutoCloseable {

  private final ThreadPoolExecutor threads;
  private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
  private final AtomicInteger freeCapacity;
  private final AtomicInteger freeThreads;
  private final AtomicBoolean waking = new AtomicBoolean();

  /** Starts threads as they are needed, and lets idle ones go. */
  public Workers(String namePrefix, int maxThreads, int maxQueued) {
    AtomicInteger started = new AtomicInteger();
    this.freeThreads = new AtomicInteger(maxThreads);
    this.freeCapacity = new AtomicInteger(maxQueued);
    this.threads =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            1,
            TimeUnit.MINUTES,
            new SynchronousQueue<>(),
            task -> new Worker(task, namePrefix + started.incrementAndGet()));
  }

  /**
   * Returns a pool that adds a thread for each worker that waits, and delegates other threads to
   * {@code others}.
   */
  public static ThreadPool compensating(ThreadPool others) {
    return change -> {
      if (Thread.currentThread() instanceof Worker worker) {
        worker.waiting(change);
      } else {
        others.waiting(change);
      }
    };
  }

  /** Queues a task, unless the queue is full. Does not block. */
  public boolean offer(Runnable task) {
    boolean room = freeCapacity.getAndUpdate(free -> free > 0 ? free - 1 : free) > 0;
    if (room) {
      queue.add(task);
      wake();
    }
    return room;
  }

  /** Queues a task even if the queue is full. Use it only to continue a task that was accepted. */
  public void add(Runnable task) {
    freeCapacity.decrementAndGet();
    queue.add(task);
    wake();
  }

  /** Stops the idle threads. Late tasks still run, because they may release permits. */
  @Override
  public void close() {
    threads.setKeepAliveTime(0, TimeUnit.SECONDS);
  }

  private void wake() {
    if (!queue.isEmpty() && freeThreads.get() > 0 && !waking.get() && !waking.getAndSet(true)) {
      freeThreads.decrementAndGet();
      try {
        threads.execute(this::work);
      } catch (OutOfMemoryError noMoreThreads) {
        // The threads that are running get to the task.
        freeThreads.incrementAndGet();
        waking.set(false);
      }
    }
  }

  private void work() {
    waking.set(false);
    try {
      for (Runnable task; freeThreads.get() >= 0 && (task = queue.poll()) != null; ) {
        freeCapacity.incrementAndGet();
        wake();
        task.run();
        // An interrupt is meant for one task.
        Thread.interrupted();
      }
    } finally {
      freeThreads.incrementAndGet();
      wake();
    }
  }

  private final class Worker extends Thread {
    Worker(Runnable task, String name) {
      super(null, task, name, 0, false);
      setDaemon(true);
    }

    void waiting(int change) {
      freeThreads.addAndGet(change);
      wake();
    }
  }
}
