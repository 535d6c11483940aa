package dev.ratelimit.store.memory;

import dev.ratelimit.store.Limit;

/**
 * One count under one algorithm. The store holds a lock around every call.
 *
 * @param <L> the algorithm's kind of limit
 */
abstract class Cell<L extends Limit> {

  /** When the store may drop this cell; 0 until it is stored. */
  long expiresAtMicros;

  /**
   * Returns 0 if {@code cost}, which is within the capacity, fits now; else the time until then.
   */
  abstract long waitMicros(L limit, long cost, long nowMicros);

  /** Spends a cost that fits, or refunds a negative one. */
  abstract void spend(L limit, long cost, long nowMicros);

  abstract long remaining(L limit, long nowMicros);

  /** Returns the time until this cell is as good as new. */
  abstract long resetMicros(L limit, long nowMicros);

  /** Takes note of the limit that is now in force, before any other call of a decision. */
  void adopt(L limit, long nowMicros) {}
}
