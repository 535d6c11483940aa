package dev.ratelimit.engine;

import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Where requests wait, on their own threads. Parking one asynchronously would lose whatever its
 * filters keep on the thread, such as the user, and could not serve annotated methods at all. So
 * the server's pool grows by a thread for each instead, and their number is bounded.
 */
public final class WaitingRoom {

  /** A pool that can make up for a thread that waits. */
  @FunctionalInterface
  public interface ThreadPool {
    /** Is told +1 before the current thread waits, and -1 after. */
    void waiting(int change);
  }

  private final Semaphore places;
  private final ThreadPool pool;

  public WaitingRoom(int places, ThreadPool pool) {
    this.places = new Semaphore(places);
    this.pool = pool;
  }

  /** Returns false, early, if the room is full or the thread is interrupted. */
  boolean await(long micros) {
    long deadline = System.nanoTime() + micros * 1_000;
    if (!places.tryAcquire()) {
      return false;
    }
    try {
      pool.waiting(1);
      for (long left; (left = deadline - System.nanoTime()) > 0; LockSupport.parkNanos(left)) {
        if (Thread.currentThread().isInterrupted()) {
          return false;
        }
      }
      return true;
    } finally {
      places.release();
      pool.waiting(-1);
    }
  }
}
