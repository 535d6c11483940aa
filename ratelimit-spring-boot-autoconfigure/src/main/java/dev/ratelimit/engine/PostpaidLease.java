package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Verdict;
import dev.ratelimit.store.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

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

  private final class OwedBlock extends Block {
    /** The answer to the first request that spent from it, and when that was. */
    @Nullable Answer first;

    long firstMicros;

    boolean hasOutlivedWindow(int index, long now) {
      return first != null
          && first.limit(index) instanceof Window
          && now - firstMicros >= first.verdicts().get(index).resetMicros();
    }
  }

  private OwedBlock open = new OwedBlock();

  /** What has been reported, but is not in the outlook yet. */
  private long reported;

  private boolean informed;
  private Charge latest;

  PostpaidLease(Charge first, Stores stores, Census census, MicroClock clock) {
    super(first, stores, census, clock);
    this.delayMicros =
        Math.min(LONGEST_DELAY_MICROS, first.allowance().shortestPeriodMicros() / 50);
    this.latest = first.costing(1, 0);
  }

  @Override
  @Nullable Answer take(Charge charge, boolean spend, long now) {
    if (stores.isDown(charge.subject())) {
      return null;
    }
    Answer answer;
    List<Check> late;
    List<Check> due;
    synchronized (this) {
      if (closed) {
        return null;
      }
      usedMicros = now;
      late = hasOutlivedAWindow(now) ? squareOpenBlock(now) : List.of();
      answer = decide(charge, spend, now);
      latest =
          charge.cost() > 0 && charge.cost() <= charge.allowance().smallestCapacity()
              ? charge
              : latest;
      due = isStale(now) || hasSpentMuch(now) ? startReport(now) : null;
    }
    pay(late);
    report(due);
    return answer;
  }

  /**
   * An answer that did not come through {@link #report} may or may not include what was reported.
   */
  @Override
  void learn(Answer answer, long now) {}

  @Override
  StoreGuard.Pending tidy(long now, Urgency urgent) {
    List<Check> due;
    synchronized (this) {
      boolean idle = Math.abs(now - usedMicros) >= IDLE_MICROS && open.balance == 0 && !isAsking();
      // A node that forgets a caller who is banned or near its limit would grant it a share again.
      boolean harmless =
          outlook.banMicros(now) == 0
              && 2 * outlook.remaining(now) > latest.allowance().smallestCapacity();
      closed |= urgent == Urgency.SHUTDOWN || (idle && (harmless || urgent == Urgency.CROWDED));
      due =
          closed
              ? squareOpenBlock(now)
              : open.balance < 0 && isStale(now) ? startReport(now) : null;
    }
    return due != null && isClosed() ? pay(due) : report(due);
  }

  @Override
  synchronized void discard() {
    closed = true;
    open.squared = true;
    open = new OwedBlock();
  }

  private Answer decide(Charge charge, boolean spend, long now) {
    long cost =
        charge.cost() > charge.allowance().smallestCapacity() ? charge.cost() : charge.due();
    long unknown = reported - open.balance;
    long ban = outlook.banMicros(now);
    boolean fits = ban == 0 && withinShare(outlook.remaining(now), unknown, cost);
    long spent = fits && spend ? cost : 0;
    open.balance -= spent;
    List<Verdict> verdicts = new ArrayList<>(outlook.limits().size());
    for (int i = 0; i < outlook.limits().size(); i++) {
      long remaining = outlook.remaining(i, now);
      verdicts.add(
          outlook.verdict(
              i,
              remaining - unknown - spent,
              fits || withinShare(remaining, unknown, cost) ? 0 : cost,
              now));
    }
    Answer answer = new Answer(charge, verdicts, Source.LOCAL, open);
    if (spent > 0 && open.first == null) {
      open.first = answer;
      open.firstMicros = now;
    }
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

  private boolean hasOutlivedAWindow(long now) {
    for (int i = 0; i < outlook.limits().size(); i++) {
      if (open.hasOutlivedWindow(i, now)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns the payment for it. What was spent in a window that has ended is not charged to the
   * next.
   */
  private List<Check> squareOpenBlock(long now) {
    OwedBlock block = open;
    block.squared = true;
    open = new OwedBlock();
    List<Check> all = block.balance == 0 ? List.of() : latest.raising(-block.balance);
    return IntStream.range(0, all.size())
        .filter(i -> !block.hasOutlivedWindow(i, now))
        .mapToObj(all::get)
        .toList();
  }

  /** Returns the payment to {@link #report}, or null if a report is under way. */
  private @Nullable List<Check> startReport(long now) {
    if (!startAsking()) {
      return null;
    }
    reported = -open.balance;
    return squareOpenBlock(now);
  }

  private StoreGuard.Pending pay(List<Check> payment) {
    return stores.send(payment, Source.STORE, false);
  }

  private StoreGuard.Pending report(@Nullable List<Check> payment) {
    if (payment == null) {
      return StoreGuard.Pending.NOTHING;
    }
    Charge charge = latestCharge();
    StoreGuard.Pending sent = pay(payment);
    // It follows the payment to the store, and learns the wait for a request like the last.
    ask(
        charge.costing(charge.cost(), 0),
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
    List<Check> due;
    synchronized (this) {
      long now = clock.nowMicros();
      due = hasSpentMuch(now) ? startReport(now) : null;
    }
    report(due);
  }
}
