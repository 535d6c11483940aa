package dev.ratelimit.store.memory;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.MicroClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Uses the memory store as this node's copy of Redis. It copies Redis's results, and keeps with
 * each count the backlog that has yet to be replayed. Concurrency permits are neither copied nor
 * replayed. Thread-safe.
 */
public final class LocalCopy {
  /**
   * Above this many counts, a lightly used count that was created during an outage is dropped once
   * it has been replayed.
   */
  private static final int FEW_COUNTS = 10_000;

  private static final long SHORT_LIFE_MICROS = 1_000_000;

  /** Bounds the time of one search for backlogs. */
  private static final int STATES_PER_SEARCH = 20_000;

  /**
   * The changes to replay for one count.
   *
   * @param lost what Redis had counted when it lost its data
   * @param amount the amount to add after that. A negative amount is refunded with the receipt.
   * @param lifeMicros for how much longer the count matters
   * @param ofClosedPeriod the adjustment of a quota's last closed period, if one is due
   */
  public record Update(
      Counter counter,
      LimitKey limitKey,
      long lost,
      long amount,
      long receipt,
      long lifeMicros,
      @Nullable Check ofClosedPeriod) {}

  /** Sends an update. The future must not fail. */
  @FunctionalInterface
  public interface Sender {
    CompletableFuture<?> send(Update update);
  }

  private final CounterStates states;
  private final CounterStates.Cursor unsent;
  private final MicroClock clock;

  LocalCopy(CounterStates states, MicroClock clock) {
    this.states = states;
    this.unsent = states.new Cursor();
    this.clock = clock;
  }

  /** Returns how many counts have a backlog. */
  public int backlogs() {
    return states.backlogs();
  }

  /**
   * Copies Redis's results. Any backlog is added on top of them.
   *
   * @param replayed whether they answer an update, and not a request
   */
  public void remember(List<Check> checks, List<CheckResult> results, boolean replayed) {
    for (int i = 0; i < checks.size(); i++) {
      if (isWorthCopying(checks.get(i), results.get(i))) {
        long now = clock.nowMicros();
        remember(checks.get(i), results.get(i), replayed, now);
        states.evictIfFull(now);
      }
    }
  }

  /** Notes that the memory store has counted these checks, and Redis has not. */
  public void addUncharged(List<Check> checks) {
    for (Check check : checks) {
      if (!isForAnEndedWindow(check)
          && check.cost() != 0
          && check.action() != Check.Action.PEEK
          && !(check.counter().limit() instanceof Concurrency)) {
        addToBacklog(check.counter(), check.limitKey(), state -> addUncharged(check, state));
      }
    }
  }

  /** Keeps the lost part of an update for another attempt. */
  public void keepLost(Update update) {
    addToBacklog(
        update.counter,
        update.limitKey,
        state -> {
          Backlog backlog = states.backlogOf(state);
          backlog.lost = Math.max(backlog.lost, update.lost);
        });
  }

  /**
   * Notes that Redis has lost the counts of these keys, so that their quotas and bans are restored.
   */
  public void noteLoss(Predicate<LimitKey> keys) {
    long now = clock.nowMicros();
    states.forEach(
        state -> {
          Counter counter = state.counter();
          if (isRestorable(counter) && keys.test(state.limitKey())) {
            Backlog backlog = states.backlogOf(state);
            backlog.lost =
                Math.max(
                    0, state.inUse(counter.limit(), now) - limitUncharged(state, backlog, now));
          }
        });
  }

  /** Forgets the counts of these keys, apart from concurrency permits. */
  public void forget(Predicate<LimitKey> keys) {
    states.forEach(
        state -> {
          if (keys.test(state.limitKey()) && !(state.counter().limit() instanceof Concurrency)) {
            states.drop(state);
          }
        });
  }

  /** Returns whether this counter's counts are restored after Redis has lost its data. */
  public static boolean isRestorable(Counter counter) {
    return counter.isBan() || counter.limit() instanceof CalendarQuota;
  }

  /**
   * Sends the backlogs of these checks' counts. Redis runs calls in order, so the future waits only
   * for lost counts.
   */
  public CompletableFuture<Void> send(List<Check> checks, Sender sender) {
    return Futures.all(
        checks.stream()
            .map(check -> states.get(check.counter(), check.limitKey()))
            .filter(Objects::nonNull)
            .map(state -> sendAndAwaitLost(state, sender))
            .filter(sent -> !sent.isDone())
            .toList());
  }

  /** Sends the next few backlogs of these keys. For one thread at a time. */
  public CompletableFuture<Void> sendSome(int most, Predicate<LimitKey> keys, Sender sender) {
    List<CompletableFuture<Void>> sent = new ArrayList<>();
    CounterState<Limit> state;
    for (int left = Math.min(states.size(), STATES_PER_SEARCH);
        left > 0 && sent.size() < most && (state = unsent.next()) != null;
        left--) {
      if (hasBacklog(state) && keys.test(state.limitKey())) {
        CounterState<Limit> chosen = state;
        sent.add(send(state, sender).thenRun(() -> dropIfLittleUsed(chosen)));
      }
    }
    return Futures.all(sent);
  }

  /**
   * Skips a count that resets within a second, unless it is exhausted. An adjustment is always
   * copied, because it may lower an existing copy.
   */
  private static boolean isWorthCopying(Check check, CheckResult result) {
    return (result.resetMicros() >= SHORT_LIFE_MICROS
            || result.remaining() == 0
            || !result.fits()
            || check.action() == Check.Action.ADJUST)
        && check.action() != Check.Action.READ_CLOSED
        && !check.counter().isReadOnly()
        && !(check.counter().limit() instanceof Concurrency);
  }

  private void remember(Check check, CheckResult result, boolean replayed, long now) {
    Counter counter = check.counter();
    Limit limit = counter.limit();
    CounterState<Limit> state = states.find(counter, check.limitKey());
    synchronized (state) {
      Backlog backlog = state.backlog;
      boolean nothingToKeep = result.resetMicros() == 0 && state.place == CounterState.Place.NEW;
      if (nothingToKeep
          || (backlog != null && backlog.lost > 0)
          || !states.keep(state, counter, check.limitKey())) {
        return;
      }
      long uncharged = backlog == null ? 0 : limitUncharged(state, backlog, now);
      if (uncharged > 0 && counter.isBan()) {
        return;
      }
      state.copyFrom(limit, result, now);
      if (uncharged > 0) {
        state.raise(limit, uncharged, 0, now);
      }
      state.copy = uncharged == 0 && (backlog == null || backlog.closedUncharged == 0);
      state.seenInStore |= !replayed;
      states.changed(state, counter, now + state.lifeMicros(limit, now));
      states.touch(state);
    }
  }

  /** A refund for a window that has ended must not reduce the current window's backlog. */
  private boolean isForAnEndedWindow(Check check) {
    return check.cost() < 0
        && check.counter().limit() instanceof FixedWindow
        && check.token() <= clock.nowMicros();
  }

  private void addUncharged(Check check, CounterState<Limit> state) {
    Backlog backlog = states.backlogOf(state);
    long amount = Math.max(-Limit.MAX_USED, Math.min(check.cost(), Limit.MAX_USED));
    if (check.counter().limit() instanceof CalendarQuota) {
      long now = clock.nowMicros();
      long start = periodStart(state, now);
      backlog.closeBefore(start);
      backlog.addToPeriod(amount, check.token() != 0 ? check.token() : Math.max(now, start), start);
    } else {
      backlog.uncharged += amount;
      backlog.receipt = amount < 0 ? check.token() : backlog.receipt;
    }
  }

  /** Returns 0 unless the state is a quota's. */
  private static long periodStart(CounterState<?> state, long now) {
    return state instanceof QuotaState quota
        ? quota.startMicros((CalendarQuota) state.counter().limit(), now)
        : 0;
  }

  private void addToBacklog(
      Counter counter, LimitKey limitKey, Consumer<CounterState<Limit>> change) {
    CounterState<Limit> state = states.find(counter, limitKey);
    synchronized (state) {
      if (state.place == CounterState.Place.STORED) {
        state.copy = false;
        change.accept(state);
      }
    }
  }

  private static boolean hasBacklog(CounterState<Limit> state) {
    synchronized (state) {
      return state.backlog != null;
    }
  }

  private CompletableFuture<Void> send(CounterState<Limit> state, Sender sender) {
    CompletableFuture<Void> ended = new CompletableFuture<>();
    Update update;
    Backlog backlog;
    synchronized (state) {
      backlog = state.backlog;
      if (backlog == null || backlog.sending != null) {
        return backlog == null ? Futures.DONE : requireNonNull(backlog.sending);
      }
      update = takeUpdate(state, backlog);
      backlog.sending = ended;
      backlog.restoring = update.lost > 0;
    }
    var unused =
        sender
            .send(update)
            .whenComplete(
                (result, failure) -> {
                  synchronized (state) {
                    backlog.sending = null;
                    if (backlog.isEmpty()) {
                      states.endBacklog(state);
                    }
                  }
                  ended.complete(null);
                });
    return ended;
  }

  private CompletableFuture<Void> sendAndAwaitLost(CounterState<Limit> state, Sender sender) {
    CompletableFuture<Void> sent = send(state, sender);
    synchronized (state) {
      return state.backlog != null && state.backlog.restoring ? sent : Futures.DONE;
    }
  }

  private Update takeUpdate(CounterState<Limit> state, Backlog backlog) {
    long now = clock.nowMicros();
    Limit limit = state.counter().limit();
    long amount = limitUncharged(state, backlog, now);
    long lost = Math.max(0, Math.min(backlog.lost, state.inUse(limit, now) - amount));
    Check ofClosedPeriod =
        backlog.closedUncharged == 0
            ? null
            : new Check(
                state.counter(),
                state.limitKey(),
                Check.Action.ADJUST,
                backlog.closedUncharged,
                backlog.closedReceipt);
    backlog.uncharged = 0;
    backlog.closedUncharged = 0;
    backlog.lost = 0;
    return new Update(
        state.counter(),
        state.limitKey(),
        lost,
        amount,
        backlog.receipt,
        state.lifeMicros(limit, now),
        ofClosedPeriod);
  }

  /**
   * Caps the backlog at the current usage, and returns it. Usage that has been refilled or belongs
   * to a past window no longer counts. For a quota, it moves to the closed period.
   */
  private static long limitUncharged(CounterState<Limit> state, Backlog backlog, long now) {
    backlog.closeBefore(periodStart(state, now));
    backlog.uncharged = Math.min(backlog.uncharged, state.inUse(state.counter().limit(), now));
    return backlog.uncharged;
  }

  private void dropIfLittleUsed(CounterState<Limit> state) {
    synchronized (state) {
      Limit limit = state.counter().limit();
      if (state.backlog == null
          && !state.seenInStore
          && states.size() > FEW_COUNTS
          && 2 * state.inUse(limit, clock.nowMicros()) < limit.capacity()) {
        states.drop(state);
      }
    }
  }
}
