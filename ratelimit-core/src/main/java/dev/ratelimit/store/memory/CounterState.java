package dev.ratelimit.store.memory;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One count under one algorithm. The store holds its monitor around every call. Each kind has a
 * counterpart in Lua, whose file explains the arithmetic.
 *
 * @param <L> the algorithm's kind of limit
 */
abstract class CounterState<L extends Limit> {

  private static final AtomicLong RANKS = new AtomicLong();

  enum Place {
    NEW,
    STORED,
    DROPPED
  }

  /** The order in which several states are locked. */
  final long rank = RANKS.incrementAndGet();

  Place place = Place.NEW;

  /** The time from which this state can be dropped. */
  long idleFromMicros;

  /** The counter of its latest use, and its key. Both are set before it is stored. */
  @Nullable Counter counter;

  @Nullable LimitKey limitKey;

  /** Its size without {@link #extraBytes}, and the whole size as last counted. */
  int baseBytes;

  int countedBytes;

  /** The number of evictions at its latest use, which orders states by age without a clock. */
  int lastUse;

  /** Whether it only repeats what Redis holds. */
  boolean copy;

  /** Whether Redis has ever decided a request of this node on it. */
  boolean seenInStore;

  /** The changes that have yet to be replayed to Redis, if any. */
  @Nullable Backlog backlog;

  static CounterState<?> of(Limit limit) {
    if (limit instanceof Bucket) {
      return new BucketState();
    } else if (limit instanceof CalendarQuota) {
      return new QuotaState();
    } else if (limit instanceof FixedWindow) {
      return new WindowState();
    } else if (limit instanceof SlidingCounter) {
      return new SlidingCounterState();
    }
    return limit instanceof SlidingLog ? new SlidingLogState() : new ConcurrencyState();
  }

  /** Adapts the state to the limit that is now in force. A decision calls this first. */
  void applyLimit(L limit, Check.Action action, long now) {}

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

  abstract CheckResult result(L limit, long waitMicros, long token, long now);

  /** Returns for how long this state matters. */
  abstract long lifeMicros(L limit, long now);

  /** Returns the permits in use, rounded up, also beyond the capacity. */
  abstract long inUse(L limit, long now);

  /** Returns the permits that would be forgotten with this state. */
  long useLostIfDropped(L limit, long now) {
    return inUse(limit, now);
  }

  /** Sets this state from another store's result, as closely as the result allows. */
  abstract void copyFrom(L limit, CheckResult result, long now);

  /** Returns roughly how much heap it needs beyond its own object. */
  int extraBytes() {
    return 0;
  }

  Counter counter() {
    return requireNonNull(counter);
  }

  LimitKey limitKey() {
    return requireNonNull(limitKey);
  }
}
