package dev.ratelimit.store.memory;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Subject;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A bounded number of cells. When it is full, the least used ones go first.
 *
 * <p>It sweeps out the idle ones itself: the cache's own expiry would double a decision's time.
 */
final class Cells {

  private static final long SWEEP_EVERY_MICROS = 100_000;
  private static final int CELLS_PER_SWEEP = 1_024;

  /** Flat, so that a lookup touches little memory. Counters' ids are interned. */
  private record Key(String counterId, Subject.Kind kind, String id) {
    Key(Counter counter, Subject subject) {
      this(counter.id(), subject.kind(), subject.id());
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

  private final Cache<Key, Cell<Limit>> cache;
  private final ReentrantLock sweeping = new ReentrantLock();
  private Iterator<Map.Entry<Key, Cell<Limit>>> unswept = Collections.emptyIterator();
  private volatile long sweptMicros;

  Cells(long most) {
    this.cache = Caffeine.newBuilder().maximumSize(most).executor(Runnable::run).build();
  }

  /** Returns the stored cell, or a new one that nobody else has. */
  @SuppressWarnings("unchecked") // A counter's id names its algorithm, so cell and limit agree.
  Cell<Limit> find(Counter counter, Subject subject) {
    Cell<?> cell = cache.getIfPresent(new Key(counter, subject));
    return (Cell<Limit>) (cell != null ? cell : Cell.of(counter.limit()));
  }

  /**
   * Makes sure that a change to the cell will count. Hold its lock.
   *
   * @return false if it has been dropped, or another was stored first
   */
  boolean keep(Cell<Limit> cell, Counter counter, Subject subject) {
    if (cell.place == Cell.Place.NEW
        && cache.asMap().putIfAbsent(new Key(counter, subject), cell) == null) {
      cell.place = Cell.Place.STORED;
    }
    return cell.place == Cell.Place.STORED;
  }

  void drop(Counter counter, Subject subject) {
    cache.invalidate(new Key(counter, subject));
  }

  /** Drops the counts of these counters for the subject with that {@link Subject#reference}. */
  void drop(List<Counter> counters, String reference) {
    Set<String> ids = counters.stream().map(Counter::id).collect(Collectors.toSet());
    cache
        .asMap()
        .keySet()
        .removeIf(
            key ->
                ids.contains(key.counterId)
                    && Subject.reference(key.kind, key.id).equals(reference));
  }

  void clear() {
    cache.invalidateAll();
  }

  /** Looks at the next few cells, if that is due. */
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
    for (int i = 0; i < CELLS_PER_SWEEP && unswept.hasNext(); i++) {
      Map.Entry<Key, Cell<Limit>> entry = unswept.next();
      Cell<Limit> cell = entry.getValue();
      if (cell.lock.tryLock()) {
        try {
          if (cell.idleFromMicros + MicroClock.SKEW_MICROS < now) {
            cell.place = Cell.Place.DROPPED;
            cache.asMap().remove(entry.getKey(), cell);
          }
        } finally {
          cell.lock.unlock();
        }
      }
    }
  }
}
