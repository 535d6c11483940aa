package dev.ratelimit.store.memory;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.MicroClock;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A bounded number of states. When it is full, the least used ones go first.
 *
 * <p>It sweeps out the idle ones itself: the cache's own expiry would double a decision's time.
 */
final class CounterStates {

  private static final long SWEEP_EVERY_MICROS = 100_000;
  private static final int STATES_PER_SWEEP = 1_024;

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

  private final Cache<Key, CounterState<Limit>> cache;
  private final ReentrantLock sweeping = new ReentrantLock();
  private Iterator<Map.Entry<Key, CounterState<Limit>>> unswept = Collections.emptyIterator();
  private volatile long sweptMicros;

  CounterStates(long most) {
    this.cache = Caffeine.newBuilder().maximumSize(most).executor(Runnable::run).build();
  }

  /** Returns the stored state, or a new one that nobody else has. */
  @SuppressWarnings("unchecked") // A counter's id names its algorithm, so state and limit agree.
  CounterState<Limit> find(Counter counter, LimitKey limitKey) {
    CounterState<?> state = cache.getIfPresent(new Key(counter, limitKey));
    return (CounterState<Limit>) (state != null ? state : CounterState.of(counter.limit()));
  }

  /**
   * Makes sure that a change to the state will count. Hold its monitor.
   *
   * @return false if it has been dropped, or another was stored first
   */
  boolean keep(CounterState<Limit> state, Counter counter, LimitKey limitKey) {
    if (state.place == CounterState.Place.NEW
        && cache.asMap().putIfAbsent(new Key(counter, limitKey), state) == null) {
      state.place = CounterState.Place.STORED;
    }
    return state.place == CounterState.Place.STORED;
  }

  void drop(Counter counter, LimitKey limitKey) {
    cache.invalidate(new Key(counter, limitKey));
  }

  /** Drops the counts of these counters for the key with that {@link LimitKey#reference}. */
  void drop(List<Counter> counters, String reference) {
    Set<String> ids = counters.stream().map(Counter::id).collect(Collectors.toSet());
    cache
        .asMap()
        .keySet()
        .removeIf(
            key ->
                ids.contains(key.counterId)
                    && LimitKey.reference(key.kind, key.id).equals(reference));
  }

  void clear() {
    cache.invalidateAll();
  }

  /** Looks at the next few states, if that is due. */
  void sweepIfDue(long now) {
    if (Math.abs(now - sweptMicros) >= SWEEP_EVERY_MICROS && sweeping.tryLock()) {
      try {
        sweptMicros = now;
        sweep(now);
      } finally {
        sweeping.unlock();
      }
    }
  }

  private void sweep(long now) {
    if (!unswept.hasNext()) {
      unswept = cache.asMap().entrySet().iterator();
    }
    for (int i = 0; i < STATES_PER_SWEEP && unswept.hasNext(); i++) {
      Map.Entry<Key, CounterState<Limit>> entry = unswept.next();
      CounterState<Limit> state = entry.getValue();
      synchronized (state) {
        if (state.idleFromMicros + MicroClock.SKEW_MICROS < now) {
          state.place = CounterState.Place.DROPPED;
          cache.asMap().remove(entry.getKey(), state);
        }
      }
    }
  }
}
