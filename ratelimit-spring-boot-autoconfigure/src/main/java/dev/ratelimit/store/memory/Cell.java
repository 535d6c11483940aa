package dev.ratelimit.store.memory;

import dev.ratelimit.store.Bucket;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.SlidingCounter;
import dev.ratelimit.store.SlidingLog;
import dev.ratelimit.store.Verdict;
import dev.ratelimit.store.Window;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/**
 * One count under one algorithm. The store holds its lock around every call. Each kind has a twin
 * in Lua, whose file explains the arithmetic.
 *
 * @param <L> the algorithm's kind of limit
 */
abstract class Cell<L extends Limit> {

  private static final AtomicLong RANKS = new AtomicLong();

  enum Place {
    NEW,
    STORED,
    DROPPED
  }

  /** A monitor's waiters spin, which halves the speed of a hot key. */
  final ReentrantLock lock = new ReentrantLock();

  /** The order in which several cells are locked. */
  final long rank = RANKS.incrementAndGet();

  Place place = Place.NEW;

  /** From when its state no longer matters. */
  long idleFromMicros;

  static Cell<?> of(Limit limit) {
    if (limit instanceof Bucket) {
      return new BucketCell();
    } else if (limit instanceof Window) {
      return new WindowCell();
    } else if (limit instanceof SlidingCounter) {
      return new SlidingCounterCell();
    }
    return limit instanceof SlidingLog ? new SlidingLogCell() : new ConcurrencyCell();
  }

  /** Takes note of the limit that is now in force, before any other call of a decision. */
  void adopt(L limit, long now) {}

  /** Returns 0 if a cost from 1 to the capacity fits now, else the time until it does. */
  abstract long waitMicros(L limit, long cost, long token, long now);

  /** Spends a cost that fits. */
  abstract void spend(L limit, long cost, long token, long now);

  /** Adds to a charge, whether or not that fits. */
  void raise(L limit, long cost, long receipt, long now) {
    spend(limit, cost, receipt, now);
  }

  /** Takes back as much of a charge as still counts. */
  abstract void refund(L limit, long cost, long receipt, long now);

  abstract Verdict verdict(L limit, long waitMicros, long token, long now);

  /** Returns for how long this cell's state matters. */
  abstract long lifeMicros(L limit, long now);
}
