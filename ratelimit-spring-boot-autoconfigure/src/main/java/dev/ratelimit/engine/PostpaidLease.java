package dev.ratelimit.engine;

import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Verdict;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.core.Block;

/**
 * The lease of {@code consistency: async}. It spends up to this node's share of what remained at
 * the store's last answer, and pays afterwards. A bucket that is overdrawn stays in debt, so its
 * rate holds in the long run.
 */
final class PostpaidLease extends Lease {
  private static final long LONGEST_DELAY_MICROS = 1_000_000;
  private static final long IDLE_MICROS = 10_000_000;

  /** How long spending may go unreported, and an answer unrefreshed while the lease is in use. */
  private final long delayMicros;

  private Block open = new Block();

  /** What has been reported, but is not in the outlook yet. */
  private long reported;

  private boolean informed;
  private Charge latest;

  PostpaidLease(Charge first, Stores stores, Census census, MicroClock clock) {
    super(first, stores, census, clock);
    this.delayMicros =
        Math.min(LONGEST_DELAY_MICROS, first.allowance().shortestPeriodMicros() / 50);
    this.latest = first;
  }

  @Override
  @Nullable Answer take(Charge charge, boolean spend, long now) {
    if (stores.isDown(charge.subject())) {
      return null;
    }
    Answer answer;
    long owed;
    synchronized (this) {
      if (closed) {
        return null;
      }
      usedMicros = now;
      answer = decide(charge, spend, now);
      latest =
          charge.cost() > 0 && charge.cost() <= charge.allowance().smallestCapacity()
              ? charge
              : latest;
      owed = isStale(now) || hasSpentMuch(now) ? squareOpenBlock() : -1;
    }
    report(owed);
    return answer;
  }

  /**
   * An answer that did not come through {@link #report} may or may not include what was reported.
   */
  @Override
  void learn(Answer answer, long now) {}

  @Override
  StoreGuard.Pending tidy(long now, Urgency urgent) {
    long owed;
    synchronized (this) {
      boolean idle = Math.abs(now - usedMicros) >= IDLE_MICROS && open.balance == 0 && !isAsking();
      // A node that forgets a caller near its limit would grant it a share of the whole again.
      closed |=
          urgent == Urgency.SHUTDOWN
              || (idle
                  && (urgent == Urgency.CROWDED
                      || 2 * outlook.remaining(now) > latest.allowance().smallestCapacity()));
      owed = open.balance < 0 && (closed || isStale(now)) ? squareOpenBlock() : -1;
    }
    return report(owed);
  }

  private Answer decide(Charge charge, boolean spend, long now) {
    long cost =
        charge.cost() > charge.allowance().smallestCapacity() ? charge.cost() : charge.due();
    long unknown = reported - open.balance;
    long ban = outlook.known().banMicros() - outlook.age(now);
    boolean fits = ban <= 0 && withinShare(outlook.remaining(now), unknown, cost);
    long spent = fits && spend ? cost : 0;
    open.balance -= spent;
    List<Verdict> verdicts = new ArrayList<>(outlook.known().limitCount());
    for (int i = 0; i < outlook.known().limitCount(); i++) {
      long remaining = outlook.remaining(i, now);
      verdicts.add(
          outlook.verdict(
              i,
              remaining - unknown - spent,
              fits || withinShare(remaining, unknown, cost) ? 0 : cost,
              now));
    }
    Answer answer = new Answer(charge, verdicts, Source.LOCAL, open);
    return ban > 0 ? answer.bannedFor(ban) : answer;
  }

  /** A share is at least one request, or the last permits could never be spent. */
  private boolean withinShare(long remaining, long spent, long cost) {
    return cost == 0
        || (spent + cost <= remaining && (spent == 0 || spent + cost <= share(remaining)));
  }

  private long share(long remaining) {
    return remaining / census.nodes();
  }

  private boolean isStale(long now) {
    return !informed || Math.abs(now - outlook.answeredMicros()) >= delayMicros;
  }

  private boolean hasSpentMuch(long now) {
    return open.balance < 0 && -open.balance >= share(outlook.remaining(now)) / 4;
  }

  /** Returns what to {@link #report}, or -1 if a report is under way. */
  private long squareOpenBlock() {
    if (!startAsking()) {
      return -1;
    }
    reported = -open.balance;
    open.squared = true;
    open = new Block();
    return reported;
  }

  private StoreGuard.Pending report(long owed) {
    if (owed < 0) {
      return StoreGuard.Pending.NOTHING;
    }
    Charge charge = latestCharge();
    StoreGuard.Pending sent =
        owed == 0
            ? StoreGuard.Pending.NOTHING
            : stores.send(charge.raising(owed), Source.STORE, false);
    // It follows the payment to the store, and learns the wait for a request like the last.
    ask(
        charge.costing(Math.max(1, charge.cost()), 0),
        Terms.PEEK,
        answer -> {
          informed |= answer != null;
          reported = 0;
        },
        this::reportMoreIfDue);
    return sent;
  }

  private synchronized Charge latestCharge() {
    return latest;
  }

  private void reportMoreIfDue() {
    long owed;
    synchronized (this) {
      owed =
          hasSpentMuch(clock.nowMicros()) || (closed && open.balance < 0) ? squareOpenBlock() : -1;
    }
    report(owed);
  }
}
