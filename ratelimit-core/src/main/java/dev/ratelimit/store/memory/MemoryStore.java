package dev.ratelimit.store.memory;

import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.support.MicroClock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps a bounded number of counts in the heap. A decision holds the monitors of its states. */
public final class MemoryStore implements Store {

  private final MicroClock clock;
  private final CounterStates states;
  private final MemoryRecords sharedRecords;

  public MemoryStore(MicroClock clock, long maxKeys) {
    this(clock, new MemoryLimits(maxKeys, Long.MAX_VALUE));
  }

  public MemoryStore(MicroClock clock, MemoryLimits limits) {
    this.clock = clock;
    this.states = new CounterStates(limits);
    this.sharedRecords = new MemoryRecords(clock);
  }

  @Override
  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    return CompletableFuture.completedFuture(decideNow(checks));
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    counters.forEach(counter -> makeUnused(states.find(counter, limitKey)));
    return CompletableFuture.completedFuture(true);
  }

  /** As {@link #erase}, by a {@link LimitKey#reference}. It looks at every count. */
  public void eraseReferenced(List<Counter> counters, String reference) {
    Set<String> ids = counters.stream().map(Counter::id).collect(Collectors.toSet());
    states.forEach(
        state -> {
          if (ids.contains(state.counter().id())
              && state.limitKey().reference().equals(reference)) {
            makeUnused(state);
          }
        });
  }

  /** A quota keeps its closed period, including that period's backlog. */
  private void makeUnused(CounterState<?> state) {
    synchronized (state) {
      long now = clock.nowMicros();
      if (state instanceof QuotaState quota && quota.place == CounterState.Place.STORED) {
        if (quota.backlog != null) {
          quota.backlog.closeBefore(
              quota.startMicros((CalendarQuota) quota.counter().limit(), now));
          quota.backlog.uncharged = 0;
          quota.backlog.lost = 0;
        }
        quota.reset(now);
      } else {
        states.drop(state);
      }
    }
  }

  @Override
  public boolean isLocal() {
    return true;
  }

  @Override
  public SharedRecords sharedRecords() {
    return sharedRecords;
  }

  public MemoryUsage usage() {
    return states.usage();
  }

  /** Returns the view that keeps this store in step with Redis. */
  public LocalCopy asCopy() {
    return new LocalCopy(states, clock);
  }

  /** Drops some idle counts. Decisions also do this, but there may be none for a long time. */
  public void sweep() {
    states.sweepIfDue(clock.nowMicros());
  }

  /** Forgets every count and item. */
  public void clear() {
    states.forEach(states::drop);
    sharedRecords.clear();
  }

  /** As {@link #decide}, for callers that rely on this store to answer at once and never fail. */
  public List<CheckResult> decideNow(List<Check> checks) {
    if (checks.size() == 1) {
      return List.of(decideOne(checks.get(0)));
    }
    List<CheckResult> results;
    do {
      List<CounterState<Limit>> found = new ArrayList<>(checks.size());
      for (Check check : checks) {
        found.add(states.find(check.counter(), check.limitKey()));
      }
      List<CounterState<Limit>> inLockOrder = new ArrayList<>(found);
      inLockOrder.sort(Comparator.comparingLong(state -> state.rank));
      results = withMonitors(inLockOrder.iterator(), () -> decideLocked(checks, found));
    } while (results == null);
    evictAndSweep(clock.nowMicros());
    return results;
  }

  /** Decides a request of one check, which most are, without building lists. */
  private CheckResult decideOne(Check check) {
    while (true) {
      CounterState<Limit> state = states.find(check.counter(), check.limitKey());
      long now;
      CheckResult result;
      synchronized (state) {
        now = clock.nowMicros();
        long wait = waitMicros(check, state, now);
        if (wait == 0 && !canWrite(check, state)) {
          continue;
        }
        result = apply(check, state, wait == 0, wait, now);
      }
      evictAndSweep(now);
      return result;
    }
  }

  private void evictAndSweep(long now) {
    states.evictIfFull(now);
    states.sweepIfDue(now);
  }

  /** Takes monitors and not locks, which would park an event loop. */
  private static <T> @Nullable T withMonitors(Iterator<?> monitors, Supplier<@Nullable T> work) {
    if (!monitors.hasNext()) {
      return work.get();
    }
    synchronized (monitors.next()) {
      return withMonitors(monitors, work);
    }
  }

  /** Returns null if the states must be looked up again. */
  private @Nullable List<CheckResult> decideLocked(
      List<Check> checks, List<CounterState<Limit>> found) {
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
    List<CheckResult> results = new ArrayList<>(waits.length);
    for (int i = 0; i < waits.length; i++) {
      results.add(apply(checks.get(i), found.get(i), allFit, waits[i], now));
    }
    return results;
  }

  private boolean canWrite(Check check, CounterState<Limit> state) {
    return !writes(check) || states.keep(state, check.counter(), check.limitKey());
  }

  private static boolean writes(Check check) {
    return check.cost() != 0 && check.action() != Check.Action.PEEK;
  }

  private static long waitMicros(Check check, CounterState<Limit> state, long now) {
    Limit limit = check.counter().limit();
    state.applyLimit(limit, check.action(), now);
    if (check.action() == Check.Action.ADJUST || check.cost() <= 0 || !limit.canRefuse()) {
      return 0;
    }
    return check.cost() > limit.capacity()
        ? CheckResult.NEVER
        : state.waitMicros(limit, check.cost(), check.token(), now);
  }

  private CheckResult apply(
      Check check, CounterState<Limit> state, boolean allFit, long wait, long now) {
    Limit limit = check.counter().limit();
    if (allFit && writes(check)) {
      if (check.action() == Check.Action.SPEND) {
        state.spend(limit, check.cost(), check.token(), now);
      } else if (check.cost() > 0) {
        state.raise(limit, Math.min(check.cost(), Limit.MAX_USED), check.token(), now);
      } else {
        state.refund(limit, -check.cost(), check.token(), now);
      }
      state.copy = false;
      states.changed(state, check.counter(), now + state.lifeMicros(limit, now));
    } else if (limit instanceof CalendarQuota && state.place == CounterState.Place.STORED) {
      // Any check can close a period, or move its end.
      states.changed(state, check.counter(), now + state.lifeMicros(limit, now));
    }
    states.touch(state);
    return check.action() == Check.Action.READ_CLOSED
            && (CounterState<?>) state instanceof QuotaState quota
        ? quota.closedPeriod(limit)
        : state.result(limit, wait, check.token(), now);
  }
}
