package dev.ratelimit.store.memory;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps a bounded number of counts in the heap. A decision holds the locks of its cells. */
public final class MemoryStore implements Store {

  private final MicroClock clock;
  private final Cells cells;
  private final MemoryBoards boards;

  public MemoryStore(MicroClock clock, long maxKeys) {
    this.clock = clock;
    this.cells = new Cells(maxKeys);
    this.boards = new MemoryBoards(clock);
  }

  @Override
  public CompletableFuture<List<Verdict>> decide(List<Check> checks) {
    return CompletableFuture.completedFuture(decideNow(checks));
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, Subject subject) {
    counters.forEach(counter -> cells.drop(counter, subject));
    return CompletableFuture.completedFuture(true);
  }

  /** As {@link #erase}, by a {@link Subject#reference}. It looks at every count. */
  public void eraseReferenced(List<Counter> counters, String reference) {
    cells.drop(counters, reference);
  }

  @Override
  public Boards boards() {
    return boards;
  }

  /** Forgets every count and note. */
  public void clear() {
    cells.clear();
    boards.clear();
  }

  /** As {@link #decide}, for callers that rely on this store to answer at once and never fail. */
  public List<Verdict> decideNow(List<Check> checks) {
    if (checks.size() == 1) {
      return List.of(decideNow(checks.get(0)));
    }
    List<Verdict> verdicts;
    do {
      List<Cell<Limit>> found = new ArrayList<>(checks.size());
      for (Check check : checks) {
        found.add(cells.find(check.counter(), check.subject()));
      }
      List<Cell<Limit>> inLockOrder = new ArrayList<>(found);
      inLockOrder.sort(Comparator.comparingLong(cell -> cell.rank));
      inLockOrder.forEach(cell -> cell.lock.lock());
      try {
        verdicts = decideLocked(checks, found);
      } finally {
        inLockOrder.forEach(cell -> cell.lock.unlock());
      }
    } while (verdicts == null);
    cells.sweepIfDue(clock.nowMicros());
    return verdicts;
  }

  /** Decides a request of one check, which most are, without building lists. */
  public Verdict decideNow(Check check) {
    while (true) {
      Cell<Limit> cell = cells.find(check.counter(), check.subject());
      long now;
      Verdict verdict;
      cell.lock.lock();
      try {
        now = clock.nowMicros();
        long wait = waitMicros(check, cell, now);
        if (wait == 0 && !canWrite(check, cell)) {
          continue;
        }
        verdict = settle(check, cell, wait == 0, wait, now);
      } finally {
        cell.lock.unlock();
      }
      cells.sweepIfDue(now);
      return verdict;
    }
  }

  /** Returns null if the cells must be looked up again. */
  private @Nullable List<Verdict> decideLocked(List<Check> checks, List<Cell<Limit>> found) {
    long now = clock.nowMicros();
    long[] waits = new long[checks.size()];
    boolean allFit = true;
    for (int i = 0; i < waits.length; i++) {
      waits[i] = waitMicros(checks.get(i), found.get(i), now);
      allFit &= waits[i] == 0;
    }
    for (int i = 0; allFit && i < waits.length; i++) {
      if (!canWrite(checks.get(i), found.get(i))) {
        return null;
      }
    }
    List<Verdict> verdicts = new ArrayList<>(waits.length);
    for (int i = 0; i < waits.length; i++) {
      verdicts.add(settle(checks.get(i), found.get(i), allFit, waits[i], now));
    }
    return verdicts;
  }

  private boolean canWrite(Check check, Cell<Limit> cell) {
    return !writes(check) || cells.keep(cell, check.counter(), check.subject());
  }

  private static boolean writes(Check check) {
    return check.cost() != 0 && check.action() != Check.Action.PEEK;
  }

  private static long waitMicros(Check check, Cell<Limit> cell, long now) {
    Limit limit = check.counter().limit();
    cell.adopt(limit, now);
    if (check.action() == Check.Action.ADJUST || check.cost() <= 0) {
      return 0;
    }
    return check.cost() > limit.capacity()
        ? Verdict.NEVER
        : cell.waitMicros(limit, check.cost(), check.token(), now);
  }

  private static Verdict settle(
      Check check, Cell<Limit> cell, boolean allFit, long wait, long now) {
    Limit limit = check.counter().limit();
    if (allFit && writes(check)) {
      if (check.action() == Check.Action.SPEND) {
        cell.spend(limit, check.cost(), check.token(), now);
      } else if (check.cost() > 0) {
        cell.raise(limit, Math.min(check.cost(), Limit.MAX_USED), check.token(), now);
      } else {
        cell.refund(limit, -check.cost(), check.token(), now);
      }
      cell.idleFromMicros = Math.max(cell.idleFromMicros, now + cell.lifeMicros(limit, now));
    }
    return cell.verdict(limit, wait, check.token(), now);
  }
}
