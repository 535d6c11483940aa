package dev.ratelimit.engine;

import dev.ratelimit.store.Subject;
import java.util.HashMap;
import java.util.Map;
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

  private record Party(Policy policy, Subject subject) {}

  private final Map<Party, Integer> placesHeld = new HashMap<>();
  private int freePlaces;
  private final ThreadPool pool;

  public WaitingRoom(int places, ThreadPool pool) {
    this.freePlaces = places;
    this.pool = pool;
  }

  /** Returns false, early, if the charge's subject gets no place or the thread is interrupted. */
  boolean await(Charge charge, long micros) {
    long deadline = System.nanoTime() + micros * 1_000;
    Party party = new Party(charge.policy(), charge.subject());
    if (!enter(party)) {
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
      leave(party);
      pool.waiting(-1);
    }
  }

  /** Nobody holds more places than it leaves free, so one caller cannot shut the others out. */
  private synchronized boolean enter(Party party) {
    if (placesHeld.getOrDefault(party, 0) >= freePlaces) {
      return false;
    }
    freePlaces--;
    placesHeld.merge(party, 1, Integer::sum);
    return true;
  }

  private synchronized void leave(Party party) {
    freePlaces++;
    placesHeld.computeIfPresent(party, (unused, held) -> held == 1 ? null : held - 1);
  }
}
