package dev.ratelimit.engine.lease;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Checks;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Refund;
import dev.ratelimit.limit.Window;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.support.MicroClock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The lease of {@code consistency: leased}. It admits only what it has paid for. Any other request
 * goes to the store as an exact one would, so the lease itself refuses nothing.
 */
final class PrefetchLease extends Lease {
  private static final long LONGEST_LIFE_MICROS = 10_000_000;
  private static final long IDLE_MICROS = 1_000_000;

  /**
   * New blocks on all nodes together take at most one eighth of the remaining allowance, so they
   * shrink near the limit.
   */
  private static final long PART_OF_REMAINDER = 8;

  /**
   * No block is bought once fewer requests remain, so that the blocks in use can be spent or
   * returned.
   */
  private static final long EXACT_REQUESTS = 100;

  /** A smaller block saves too few calls to be worth keeping from other nodes. */
  private static final long FEWEST_REQUESTS = 3;

  /** One request does not show that its caller will be back. */
  private static final long REQUESTS_BEFORE_BUYING = 2;

  private final class PaidBlock extends Block {
    final ChargeResult paid;
    final List<CheckResult> checks;
    final long endMicros;
    @Nullable PaidBlock newer;

    PaidBlock(ChargeResult paid, long endMicros) {
      this.paid = paid;
      this.checks = paid.checks();
      this.endMicros = endMicros;
      this.balance = paid.charge().due();
    }
  }

  /**
   * The head of a linked list. The list is short, because a block is bought only when the others
   * are nearly spent.
   */
  private @Nullable PaidBlock oldest;

  private final long lifeMicros;

  /** The permits asked for in this and the last interval of {@link #lifeMicros}. */
  private long demand;

  private long lastDemand;
  private long intervalStartMicros;

  /**
   * The last request that spent, if the lease has since run low and a purchase can wait for a
   * sweep.
   */
  private @Nullable Charge awaitingSweep;

  PrefetchLease(
      LeaseKey key,
      Charge first,
      LeaseStore store,
      NodeCount nodeCount,
      SweepQueue sweeps,
      MicroClock clock) {
    super(key, first, store, nodeCount, sweeps, clock);
    this.lifeMicros = Math.min(LONGEST_LIFE_MICROS, first.allowance().shortestPeriodMicros() / 10);
  }

  @Override
  @Nullable ChargeResult take(Charge charge, boolean spend, long now) {
    long cost = charge.due();
    ChargeResult answer;
    long toBuy;
    synchronized (this) {
      if (closed
          || charge.cost() > charge.allowance().smallestCapacity()
          || estimate.banMicros(now) > 0) {
        return null;
      }
      PaidBlock source = oldest;
      while (source != null && (source.balance < cost || !isLive(source, now))) {
        source = source.newer;
      }
      if (source != null && spend) {
        source.balance -= cost;
      }
      long credit = credit(now);
      answer = source == null ? null : chargeTo(source, charge, credit, now);
      // This cost may fit only with the permits that this node holds, so return them before the
      // store decides.
      closed = source == null && credit > 0 && cost > estimate.remaining(now) / 2;
      toBuy = spend && cost > 0 ? noteDemand(charge, credit, now) : 0;
    }
    if (answer == null) {
      returnIfClosed();
    }
    buy(charge, toBuy, now);
    return answer;
  }

  @Override
  synchronized void learn(ChargeResult answer, long now) {
    estimate = new UsageEstimate(answer, now);
  }

  @Override
  void maintain(long now, Urgency urgency) {
    synchronized (this) {
      closed |= urgency == Urgency.SHUTDOWN || Math.abs(now - usedMicros) >= IDLE_MICROS;
    }
    buyAhead(now);
    reconcileDue(now);
    scheduleVisit(now);
  }

  private synchronized void scheduleVisit(long now) {
    if (!closed) {
      long idle = usedMicros + IDLE_MICROS;
      sweeps.visitAfter(this, (oldest == null ? idle : Math.min(idle, oldest.endMicros)) - now);
    }
  }

  private void reconcileDue(long now) {
    List<Check> refunds;

    while ((refunds = reconcileOldest(now)) != null) {
      store.send(refunds);
    }
  }

  @Override
  synchronized void discard() {
    closed = true;
    oldest = null;
  }

  private long credit(long now) {
    long credit = 0;
    for (PaidBlock block = oldest; block != null; block = block.newer) {
      credit += isLive(block, now) ? block.balance : 0;
    }
    return credit;
  }

  private void buyAhead(long now) {
    Charge like;
    long toBuy;
    synchronized (this) {
      like = awaitingSweep;
      awaitingSweep = null;
      if (like == null) {
        return;
      }
      toBuy = claimPurchase(like.due(), credit(now), now);
    }
    buy(like, toBuy, now);
  }

  private void buy(Charge like, long permits, long now) {
    if (permits > 0) {
      callStore(
          like.costing(permits, 0),
          AcquireOptions.SPEND,
          paid -> add(paid, now),
          this::returnIfClosed);
    }
  }

  /** Returns the checks that give a block's rest back, or null if no block is due. */
  private synchronized @Nullable List<Check> reconcileOldest(long now) {
    PaidBlock block = oldest;
    if (block == null || (!closed && block.balance > 0 && isLive(block, now))) {
      return null;
    }
    unlink(block);
    return Checks.refunding(block.paid, block.balance, Refund.UNUSED);
  }

  /**
   * Unlinks a block, so that a long request that refers to it does not keep all later blocks in
   * memory.
   */
  private void unlink(PaidBlock first) {
    first.reconciled = true;
    oldest = first.newer;
    first.newer = null;
  }

  private void returnIfClosed() {
    if (closed) {
      reconcileDue(clock.nowMicros());
    }
  }

  /** A clock that has stepped back must not lengthen a block's life. */
  private boolean isLive(PaidBlock block, long now) {
    return now < block.endMicros && now > block.endMicros - 2 * lifeMicros;
  }

  private ChargeResult chargeTo(PaidBlock block, Charge charge, long credit, long now) {
    if (estimate.limits().size() == 1) {
      return new ChargeResult(
          charge, List.of(resultFrom(block, 0, credit, now)), DecisionSource.LOCAL, block, null);
    }
    List<CheckResult> checks = new ArrayList<>(estimate.limits().size());
    for (int i = 0; i < estimate.limits().size(); i++) {
      checks.add(resultFrom(block, i, credit, now));
    }
    return new ChargeResult(charge, checks, DecisionSource.LOCAL, block, null);
  }

  private CheckResult resultFrom(PaidBlock block, int index, long credit, long now) {
    CheckResult shown = estimate.result(index, estimate.remaining(index, now) + credit, 0, now);
    return new CheckResult(
        0, shown.remaining(), shown.resetMicros(), block.checks.get(index).receipt());
  }

  /**
   * Returns how many permits to buy at once, or 0. Purchases that can wait share a sweep's calls.
   */
  private long noteDemand(Charge charge, long credit, long now) {
    usedMicros = now;
    long elapsed = now - intervalStartMicros;
    if (elapsed >= lifeMicros || elapsed < 0) {
      lastDemand = elapsed < 2 * lifeMicros ? demand : 0;
      demand = 0;
      intervalStartMicros = now;
    }
    demand += charge.due();
    long size = blockSize(now);
    if (credit > size / 4) {
      return 0;
    }
    awaitingSweep = charge;
    sweeps.visitAfter(this, 0);
    double lastsMicros = (double) credit / (double) size * (double) lifeMicros / 2;
    return lastsMicros > 2 * SweepQueue.SWEEP_MICROS ? 0 : claimPurchase(charge.due(), credit, now);
  }

  /**
   * Returns the permits for half a block's life at the current rate, at most four times the demand
   * so far.
   */
  private long blockSize(long now) {
    double growth =
        Math.min(4, (double) lifeMicros / 2 / (double) Math.max(1, now - intervalStartMicros));
    return Math.max(lastDemand / 2, (long) ((double) demand * growth));
  }

  /** Returns how many permits the caller must now {@link #buy}, or 0. */
  private long claimPurchase(long cost, long credit, long now) {
    if (closed
        || demand + lastDemand < REQUESTS_BEFORE_BUYING * cost
        || estimate.banMicros(now) > 0) {
      return 0;
    }
    long size =
        Math.min(
            blockSize(now),
            (estimate.remaining(now) - EXACT_REQUESTS * cost)
                / (PART_OF_REMAINDER * nodeCount.nodes()));
    return credit <= size / 4 && size >= FEWEST_REQUESTS * cost && claimCall()
        ? size - size % cost
        : 0;
  }

  private void add(@Nullable ChargeResult paid, long askedMicros) {
    if (paid == null || !paid.fits()) {
      return;
    }
    long life = lifeMicros;
    for (int i = 0; i < paid.limitCount(); i++) {
      // What one window was charged must not be spent in the next.
      life =
          paid.limit(i) instanceof Window
              ? Math.min(life, paid.checks().get(i).resetMicros())
              : life;
    }
    // Spent blocks need no reconciling, and a hot key buys many between two sweeps.
    while (oldest != null && oldest.balance == 0) {
      unlink(oldest);
    }
    PaidBlock bought = new PaidBlock(paid, askedMicros + life);
    PaidBlock newest = oldest;
    while (newest != null && newest.newer != null) {
      newest = newest.newer;
    }
    if (newest == null) {
      oldest = bought;
    } else {
      newest.newer = bought;
    }
    scheduleVisit(clock.nowMicros());
  }
}
