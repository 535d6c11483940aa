package dev.ratelimit.store.memory;

import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.MicroClock;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A bounded number of states. Change a state only under its monitor, and evict outside of it. */
final class CounterStates {
  private static final long SWEEP_EVERY_MICROS = 100_000;
  private static final int STATES_PER_SWEEP = 1_024;

  /** An eviction samples this many states, and drops the least valuable. */
  private static final int SAMPLE = 16;

  /** The map's entry, the key, the id's string, the state and its backlog. */
  private static final int BASE_BYTES = 272;

  /** Flat, so that a lookup touches little memory. Counters' ids are interned. */
  private record Key(String counterId, LimitKey.Kind kind, String id) {
    Key(Counter counter, LimitKey limitKey) {
      this(counter.id(), limitKey.kind(), limitKey.id());
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key
          && kind == key.kind
          && counterId.equals(key.counterId)
          && id.equals(key.id);
    }

    @Override
    public int hashCode() {
      return id.hashCode() * 31 + counterId.hashCode();
    }
  }

  private final MemoryLimits limits;
  private final Map<Key, CounterState<Limit>> states = new ConcurrentHashMap<>();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicInteger backlogs = new AtomicInteger();
  private final LongAdder droppedCounts = new LongAdder();
  private final LongAdder droppedCopies = new LongAdder();
  private final Cursor toSweep = new Cursor();
  private final Cursor toEvict = new Cursor();
  private final AtomicBoolean sweeping = new AtomicBoolean();
  private volatile long sweptMicros;
  private volatile boolean overLimit;
  private final AtomicInteger evictions = new AtomicInteger();

  /** Iterates over the states endlessly. For one thread at a time. */
  final class Cursor {
    private Iterator<CounterState<Limit>> rest = Collections.emptyIterator();

    /** Returns null if there are no states. */
    @Nullable CounterState<Limit> next() {
      if (!rest.hasNext()) {
        rest = states.values().iterator();
      }
      return rest.hasNext() ? rest.next() : null;
    }
  }

  CounterStates(MemoryLimits limits) {
    this.limits = limits;
  }

  @Nullable CounterState<Limit> get(Counter counter, LimitKey limitKey) {
    return states.get(new Key(counter, limitKey));
  }

  /** Returns the stored state, or a new one that nobody else has. */
  @SuppressWarnings("unchecked") // A counter's id names its algorithm, so state and limit agree.
  CounterState<Limit> find(Counter counter, LimitKey limitKey) {
    CounterState<?> state = get(counter, limitKey);
    return (CounterState<Limit>) (state != null ? state : CounterState.of(counter.limit()));
  }

  /**
   * Stores the state if it is new. Call this before changing a state, and {@link #changed}
   * afterwards.
   *
   * @return false if it has been dropped, or another was stored first
   */
  boolean keep(CounterState<Limit> state, Counter counter, LimitKey limitKey) {
    if (state.place == CounterState.Place.NEW) {
      state.counter = counter;
      state.limitKey = limitKey.compact();
      state.baseBytes = BASE_BYTES + 2 * limitKey.id().length();
      if (states.putIfAbsent(new Key(counter, limitKey), state) == null) {
        state.place = CounterState.Place.STORED;
        changed(state, counter, 0);
      }
    }
    return state.place == CounterState.Place.STORED;
  }

  /** Takes note of a stored state's new size and life. */
  void changed(CounterState<Limit> state, Counter counter, long idleFromMicros) {
    // Writing a reference costs the garbage collector work, even if it stays the same.
    if (!counter.equals(state.counter)) {
      state.counter = counter;
    }
    state.idleFromMicros = Math.max(state.idleFromMicros, idleFromMicros);
    int size = state.baseBytes + state.extraBytes();
    if (size != state.countedBytes) {
      bytes.addAndGet(size - state.countedBytes);
      state.countedBytes = size;
      if (isOverLimit()) {
        overLimit = true;
      }
    }
  }

  void touch(CounterState<Limit> state) {
    state.lastUse = evictions.get();
  }

  Backlog backlogOf(CounterState<Limit> state) {
    if (state.backlog == null) {
      state.backlog = new Backlog();
      backlogs.incrementAndGet();
    }
    return state.backlog;
  }

  void endBacklog(CounterState<?> state) {
    if (state.backlog != null) {
      state.backlog = null;
      backlogs.decrementAndGet();
    }
  }

  void drop(CounterState<?> state) {
    synchronized (state) {
      if (state.place == CounterState.Place.STORED) {
        state.place = CounterState.Place.DROPPED;
        states.remove(new Key(state.counter(), state.limitKey()), state);
        bytes.addAndGet(-state.countedBytes);
        endBacklog(state);
      }
    }
  }

  /** Runs an action under the monitor of each stored state. */
  void forEach(Consumer<CounterState<Limit>> action) {
    for (CounterState<Limit> state : states.values()) {
      synchronized (state) {
        if (state.place == CounterState.Place.STORED) {
          action.accept(state);
        }
      }
    }
  }

  int size() {
    return states.size();
  }

  int backlogs() {
    return backlogs.get();
  }

  MemoryUsage usage() {
    return new MemoryUsage(states.size(), bytes.get(), droppedCounts.sum(), droppedCopies.sum());
  }

  /** Drops those of the next few states that are idle, if that is due. */
  void sweepIfDue(long now) {
    if (Math.abs(now - sweptMicros) >= SWEEP_EVERY_MICROS && sweeping.compareAndSet(false, true)) {
      try {
        sweptMicros = now;
        CounterState<Limit> state;
        for (int left = Math.min(size(), STATES_PER_SWEEP);
            left > 0 && (state = toSweep.next()) != null;
            left--) {
          synchronized (state) {
            if (state.idleFromMicros + MicroClock.SKEW_MICROS < now) {
              drop(state);
            }
          }
        }
      } finally {
        sweeping.set(false);
      }
    }
  }

  /** Drops states until the rest are within the limits, or all that it finds hold permits. */
  void evictIfFull(long now) {
    if (overLimit) {
      synchronized (toEvict) {
        overLimit = false;
        boolean dropped = true;
        while (dropped && isOverLimit()) {
          dropped = evictOne(now);
        }
      }
    }
  }

  private boolean isOverLimit() {
    return states.size() > limits.maxKeys() || bytes.get() > limits.maxBytes();
  }

  private boolean evictOne(long now) {
    CounterState<Limit> victim = null;
    double least = Double.POSITIVE_INFINITY;
    int oldest = 0;
    CounterState<Limit> state;
    for (int i = 0; i < SAMPLE && least > 0 && (state = toEvict.next()) != null; i++) {
      synchronized (state) {
        double value = valueOf(state, now);
        int age = evictions.get() - state.lastUse;
        if (value < least || (value == least && age > oldest && victim != null)) {
          victim = state;
          least = value;
          oldest = age;
        }
      }
    }
    if (victim == null) {
      return false;
    }
    synchronized (victim) {
      if (victim.place == CounterState.Place.STORED && Double.isFinite(valueOf(victim, now))) {
        if (victim.useLostIfDropped(victim.counter().limit(), now) > 0) {
          (victim.copy ? droppedCopies : droppedCounts).increment();
        }
        drop(victim);
      }
    }
    evictions.incrementAndGet();
    return true;
  }

  /** Returns the share of its allowance that is used; more for a ban, and infinity for a permit. */
  private static double valueOf(CounterState<Limit> state, long now) {
    Limit limit = state.counter().limit();
    double share =
        Math.min(1, (double) state.useLostIfDropped(limit, now) / (double) limit.capacity());
    if (share > 0 && limit instanceof Concurrency) {
      return Double.POSITIVE_INFINITY;
    }
    // A lightly used copy can be dropped without sampling further, because Redis has the count.
    return state.counter().isBan() ? 2 * share : state.copy && share < 1.0 / SAMPLE ? 0 : share;
  }
}
