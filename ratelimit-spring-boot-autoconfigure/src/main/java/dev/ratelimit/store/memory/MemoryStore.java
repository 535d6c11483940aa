package dev.ratelimit.store.memory;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** Keeps a bounded number of counts in the heap. When it is full, the least used ones go first. */
public final class MemoryStore implements Store {

  private record Key(String counterId, Subject subject) {
    Key(Check check) {
      this(check.counter().id(), check.subject());
    }
  }

  private final MicroClock clock;
  private final Cache<Key, Cell<Limit>> cells;

  /** One for each bit of a long, so that a request's locks are a mask, taken in bit order. */
  private final List<ReentrantLock> locks =
      Stream.generate(ReentrantLock::new).limit(Long.SIZE).toList();

  /** The time to a second, which is enough for expiry and saves the cache a look at the clock. */
  private volatile long roughMicros;

  public MemoryStore(MicroClock clock, long maxKeys) {
    this.clock = clock;
    this.roughMicros = clock.nowMicros();
    this.cells =
        Caffeine.newBuilder()
            .maximumSize(maxKeys)
            .ticker(() -> roughMicros * 1_000)
            .expireAfter(
                Expiry.<Key, Cell<Limit>>writing(
                    (key, cell) ->
                        Duration.of(cell.expiresAtMicros - clock.nowMicros(), ChronoUnit.MICROS)))
            .executor(Runnable::run)
            .build();
  }

  @Override
  public CompletableFuture<List<Verdict>> decide(List<Check> checks) {
    return CompletableFuture.completedFuture(decideNow(checks));
  }

  /** As {@link #decide}, for callers that rely on this store to answer at once and never fail. */
  public List<Verdict> decideNow(List<Check> checks) {
    long mask = 0;
    for (Check check : checks) {
      mask |= 1L << (check.subject().id().hashCode() & (Long.SIZE - 1));
    }
    for (long rest = mask; rest != 0; rest &= rest - 1) {
      locks.get(Long.numberOfTrailingZeros(rest)).lock();
    }
    try {
      return decideLocked(checks, clock.nowMicros());
    } finally {
      for (long rest = mask; rest != 0; rest &= rest - 1) {
        locks.get(Long.numberOfTrailingZeros(rest)).unlock();
      }
    }
  }

  private List<Verdict> decideLocked(List<Check> checks, long now) {
    if (Math.abs(now - roughMicros) > 1_000_000) {
      roughMicros = now;
    }
    List<Cell<Limit>> found = new ArrayList<>(checks.size());
    long[] waits = new long[checks.size()];
    boolean allFit = true;
    for (int i = 0; i < waits.length; i++) {
      Check check = checks.get(i);
      Limit limit = check.counter().limit();
      Cell<Limit> cell = cellFor(check);
      found.add(cell);
      cell.adopt(limit, now);
      if (check.action() != Check.Action.ADJUST && check.cost() > 0) {
        waits[i] =
            check.cost() > limit.capacity()
                ? Verdict.NEVER
                : cell.waitMicros(limit, check.cost(), check.token(), now);
      }
      allFit &= waits[i] == 0;
    }
    List<Verdict> verdicts = new ArrayList<>(waits.length);
    for (int i = 0; i < waits.length; i++) {
      Check check = checks.get(i);
      Limit limit = check.counter().limit();
      Cell<Limit> cell = found.get(i);
      if (allFit && check.cost() != 0 && check.action() != Check.Action.PEEK) {
        apply(check, cell, now);
      }
      verdicts.add(cell.verdict(limit, waits[i], check.token(), now));
    }
    return verdicts;
  }

  private void apply(Check check, Cell<Limit> cell, long now) {
    Limit limit = check.counter().limit();
    if (check.action() == Check.Action.SPEND) {
      cell.spend(limit, check.cost(), check.token(), now);
    } else if (check.cost() > 0) {
      cell.raise(limit, Math.min(check.cost(), Limit.MAX_USED), check.token(), now);
    } else {
      cell.refund(limit, -check.cost(), check.token(), now);
    }
    long life = cell.lifeMicros(limit, now);
    if (now + life + MicroClock.SKEW_MICROS > cell.expiresAtMicros) {
      // Kept for longer than needed, so that most decisions do not write to the cache.
      cell.expiresAtMicros = now + life + life / 2 + 2 * MicroClock.SKEW_MICROS;
      cells.put(new Key(check), cell);
    }
  }

  @SuppressWarnings("unchecked") // A counter's id names its algorithm, so cell and limit agree.
  private Cell<Limit> cellFor(Check check) {
    Cell<?> cell = cells.getIfPresent(new Key(check));
    return (Cell<Limit>) (cell != null ? cell : Cell.of(check.counter().limit()));
  }
}
