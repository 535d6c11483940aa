package dev.ratelimit.engine.lease;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Checks;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Window;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.support.MicroClock;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The lease of {@code consistency: async}. It spends up to this node's share of what remained at
 * the store's last answer, and pays afterwards. A bucket that is overdrawn stays in debt, so its
 * rate holds in the long run.
 */
final class WriteBehindLease extends Lease {
  private static final long LONGEST_DELAY_MICROS = 1_000_000;
  private static final long IDLE_MICROS = 10_000_000;

  /** The longest time between reports to the store while the lease is in use. */
  private final long delayMicros;

  private final class OwedBlock extends Block {
    /** The answer to the first request that spent from it, and when that was. */
    @Nullable ChargeResult first;

    long firstMicros;

    boolean hasOutlivedWindow(int index, long now) {
      return first != null
          && first.limit(index) instanceof Window
          && now - firstMicros >= first.checks().get(index).resetMicros();
    }
  }

  private OwedBlock open = new OwedBlock();

  /** What has been reported, but is not in the estimate yet. */
  private long reported;

  private boolean hasStoreAnswer;
  private Charge latest;

  WriteBehindLease(
      LeaseKey key,
      Charge first,
      LeaseStore store,
      NodeCount nodeCount,
      SweepQueue sweeps,
      MicroClock clock) {
    super(key, first, store, nodeCount, sweeps, clock);
    this.delayMicros =
        Math.min(LONGEST_DELAY_MICROS, first.allowance().shortestPeriodMicros() / 50);
    this.latest = first.costing(1, 0);
  }

  @Override
  @Nullable ChargeResult take(Charge charge, boolean spend, long now) {
    if (!store.isAvailable(charge.limitKey())) {
      return null;
    }
    ChargeResult answer;
    LeaseStore.Outgoing late;
    LeaseStore.Outgoing due;
    synchronized (this) {
      if (closed) {
        return null;
      }
      usedMicros = now;
      late = hasOutlivedAWindow(now) ? reconcileOpenBlock(now) : null;
      answer = decide(charge, spend, now);
      latest =
          charge.cost() > 0 && charge.cost() <= charge.allowance().smallestCapacity()
              ? charge
              : latest;
      due = isStale(now) || hasSpentMuch(now) ? startReport(now) : null;
      scheduleVisit(now);
    }
    if (late != null) {
      late.send();
    }
    report(due);
    return answer;
  }

  /**
   * Ignores the answer. Only one from {@link #report} is known to include what this node has
   * reported.
   */
  @Override
  void learn(ChargeResult answer, long now) {}

  @Override
  void maintain(long now, Urgency urgency) {
    LeaseStore.Outgoing due;
    synchronized (this) {
      boolean idle =
          Math.abs(now - usedMicros) >= IDLE_MICROS && open.balance == 0 && !hasCallInFlight();
      // A node that forgets a caller who is banned or near its limit would grant it a share again.
      boolean harmless =
          estimate.banMicros(now) == 0
              && 2 * estimate.remaining(now) > latest.allowance().smallestCapacity();
      closed |= urgency == Urgency.SHUTDOWN || (idle && (harmless || urgency == Urgency.CROWDED));
      due =
          closed
              ? reconcileOpenBlock(now)
              : open.balance < 0 && isStale(now) ? startReport(now) : null;
      scheduleVisit(now);
    }
    if (due != null && closed) {
      due.send();
    } else {
      report(due);
    }
  }

  @Override
  synchronized void discard() {
    closed = true;
    open.reconciled = true;
    open = new OwedBlock();
  }

  private ChargeResult decide(Charge charge, boolean spend, long now) {
    long cost =
        charge.cost() > charge.allowance().smallestCapacity() ? charge.cost() : charge.due();
    long unconfirmed = reported - open.balance;
    long ban = estimate.banMicros(now);
    boolean fits = ban == 0 && withinShare(estimate.remaining(now), unconfirmed, cost);
    long spent = fits && spend ? cost : 0;
    open.balance -= spent;
    List<CheckResult> checks = new ArrayList<>(estimate.limits().size());
    for (int i = 0; i < estimate.limits().size(); i++) {
      long remaining = estimate.remaining(i, now);
      checks.add(
          estimate.result(
              i,
              remaining - unconfirmed - spent,
              fits || withinShare(remaining, unconfirmed, cost) ? 0 : cost,
              now));
    }
    ChargeResult answer = new ChargeResult(charge, checks, DecisionSource.LOCAL, open, null);
    if (spent > 0 && open.first == null) {
      open.first = answer;
      open.firstMicros = now;
    }
    return ban > 0 ? answer.bannedFor(ban) : answer;
  }

  /** A share is at least one request, or the last permits could never be spent. */
  private boolean withinShare(long remaining, long spent, long cost) {
    return cost == 0
        || (cost <= remaining - spent && (spent == 0 || cost <= share(remaining) - spent));
  }

  private long share(long remaining) {
    return remaining / nodeCount.nodes();
  }

  private void scheduleVisit(long now) {
    if (!closed) {
      sweeps.visitAfter(
          this,
          open.balance == 0 ? IDLE_MICROS : hasStoreAnswer ? delayMicros - estimate.age(now) : 0);
    }
  }

  private boolean isStale(long now) {
    return !hasStoreAnswer || Math.abs(now - estimate.answeredMicros()) >= delayMicros;
  }

  private boolean hasSpentMuch(long now) {
    return open.balance < 0 && -open.balance >= share(estimate.remaining(now)) / 4;
  }

  private boolean hasOutlivedAWindow(long now) {
    for (int i = 0; i < estimate.limits().size(); i++) {
      if (open.hasOutlivedWindow(i, now)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Closes the open block, and returns its payment. Usage from a window that has ended is not
   * charged to the next window. A quota finds the right period by its receipt.
   */
  private LeaseStore.Outgoing reconcileOpenBlock(long now) {
    OwedBlock block = open;
    block.reconciled = true;
    open = new OwedBlock();
    List<Check> all =
        block.balance == 0 || block.first == null
            ? List.of()
            : Checks.raising(block.first, -block.balance);
    LeaseStore.Outgoing payment =
        store
        .new Outgoing(
            IntStream.range(0, all.size())
                .filter(
                    i ->
                        all.get(i).counter().limit() instanceof CalendarQuota
                            || !block.hasOutlivedWindow(i, now))
                .mapToObj(all::get)
                .toList());
    block.paymentSent = payment.sent;
    return payment;
  }

  /** Returns the payment to {@link #report}, or null if a report is under way. */
  private LeaseStore.@Nullable Outgoing startReport(long now) {
    if (!claimCall()) {
      return null;
    }
    reported -= open.balance;
    return reconcileOpenBlock(now);
  }

  private void report(LeaseStore.@Nullable Outgoing payment) {
    if (payment == null) {
      return;
    }
    Charge charge = latestCharge();
    payment.send();
    // This peek reaches the store after the payment. It returns the new counts, and the wait for a
    // request like the last one.
    callStore(
        charge.costing(charge.cost(), 0),
        AcquireOptions.PEEK,
        answer -> {
          hasStoreAnswer |= answer != null;
          // Without an answer, what was spent still counts against this node's share.
          reported = answer != null ? 0 : reported;
        },
        this::reportMoreIfDue);
  }

  private synchronized Charge latestCharge() {
    return latest;
  }

  private void reportMoreIfDue() {
    LeaseStore.Outgoing due;
    synchronized (this) {
      long now = clock.nowMicros();
      due = hasSpentMuch(now) ? startReport(now) : null;
    }
    report(due);
  }
}
