package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Verdict;
import dev.ratelimit.store.Window;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The lease of {@code consistency: leased}. It admits only what it has paid for. Any other request
 * goes to the store as an exact one would, so the lease itself refuses nothing.
 */
final class PrepaidLease extends Lease {
  private static final long LONGEST_LIFE_MICROS = 10_000_000;
  private static final long IDLE_MICROS = 1_000_000;

  /**
   * The fleet's new blocks hold at most this part of what remains, so they shrink near the limit.
   */
  private static final long PART_OF_REMAINDER = 8;

  /**
   * No block is bought from the last so many, which gives the others time to be spent or go back.
   */
  private static final long EXACT_REQUESTS = 100;

  /** A smaller block saves too few calls to be worth keeping from other nodes. */
  private static final long FEWEST_REQUESTS = 3;

  private final class PaidBlock extends Block {
    final Answer paid;
    final List<Verdict> verdicts;
    final long endMicros;
    @Nullable PaidBlock newer;

    PaidBlock(Answer paid, long endMicros) {
      this.paid = paid;
      this.verdicts = paid.verdicts();
      this.endMicros = endMicros;
      this.balance = paid.charge().due();
    }
  }

  /** Heads a short chain, since a block is bought only when the others are nearly spent. */
  private @Nullable PaidBlock oldest;

  private final long lifeMicros;

  /** The permits asked for in this and the last stretch of {@link #lifeMicros}. */
  private long demand;

  private long lastDemand;
  private long stretchStartMicros;

  /**
   * The last request that spent, if the lease has since run low and a purchase can wait for a
   * sweep.
   */
  private @Nullable Charge awaitingSweep;

  PrepaidLease(Charge first, Stores stores, Census census, MicroClock clock) {
    super(first, stores, census, clock);
    this.lifeMicros = Math.min(LONGEST_LIFE_MICROS, first.allowance().shortestPeriodMicros() / 10);
  }

  @Override
  @Nullable Answer take(Charge charge, boolean spend, long now) {
    long cost = charge.due();
    Answer answer;
    long toBuy;
    synchronized (this) {
      if (closed
          || charge.cost() > charge.allowance().smallestCapacity()
          || outlook.banMicros(now) > 0) {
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
      answer = source == null ? null : answerFrom(source, charge, credit, now);
      // The store may need this node's permits to fit so large a cost, so they go back ahead of it.
      closed = source == null && credit > 0 && cost > outlook.remaining(now) / 2;
      toBuy = spend && cost > 0 ? noteDemand(charge, credit, now) : 0;
    }
    if (answer == null) {
      returnIfClosed();
    }
    buy(charge, toBuy, now);
    return answer;
  }

  @Override
  synchronized void learn(Answer answer, long now) {
    outlook = new Outlook(answer, now);
  }

  @Override
  StoreGuard.Pending tidy(long now, Urgency urgent) {
    synchronized (this) {
      closed |= urgent == Urgency.SHUTDOWN || Math.abs(now - usedMicros) >= IDLE_MICROS;
    }
    buyAhead(now);
    return squareDue(now);
  }

  private StoreGuard.Pending squareDue(long now) {
    List<Check> refunds;
    StoreGuard.Pending sent = StoreGuard.Pending.NOTHING;
    while ((refunds = squareOldest(now)) != null) {
      sent = refunds.isEmpty() ? sent : stores.send(refunds, Source.STORE, false);
    }
    return sent;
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
      ask(like.costing(permits, 0), Terms.SPEND, paid -> add(paid, now), this::returnIfClosed);
    }
  }

  /** Returns the checks that give a block's rest back, or null if no block is due. */
  private synchronized @Nullable List<Check> squareOldest(long now) {
    PaidBlock block = oldest;
    if (block == null || (!closed && block.balance > 0 && isLive(block, now))) {
      return null;
    }
    unlink(block);
    return new Payment(block.paid).refund(block.balance, Refund.UNUSED);
  }

  /** A long request holds its block, which must not hold all the later ones. */
  private void unlink(PaidBlock first) {
    first.squared = true;
    oldest = first.newer;
    first.newer = null;
  }

  private void returnIfClosed() {
    if (isClosed()) {
      squareDue(clock.nowMicros());
    }
  }

  /** A clock that has stepped back must not lengthen a block's life. */
  private boolean isLive(PaidBlock block, long now) {
    return now < block.endMicros && now > block.endMicros - 2 * lifeMicros;
  }

  private Answer answerFrom(PaidBlock block, Charge charge, long credit, long now) {
    if (outlook.limits().size() == 1) {
      return new Answer(charge, List.of(verdictFrom(block, 0, credit, now)), Source.LOCAL, block);
    }
    List<Verdict> verdicts = new ArrayList<>(outlook.limits().size());
    for (int i = 0; i < outlook.limits().size(); i++) {
      verdicts.add(verdictFrom(block, i, credit, now));
    }
    return new Answer(charge, verdicts, Source.LOCAL, block);
  }

  private Verdict verdictFrom(PaidBlock block, int index, long credit, long now) {
    Verdict shown = outlook.verdict(index, outlook.remaining(index, now) + credit, 0, now);
    return new Verdict(
        0, shown.remaining(), shown.resetMicros(), block.verdicts.get(index).receipt());
  }

  /**
   * Returns how many permits to buy at once, or 0. Purchases that can wait share a sweep's calls.
   */
  private long noteDemand(Charge charge, long credit, long now) {
    usedMicros = now;
    long elapsed = now - stretchStartMicros;
    if (elapsed >= lifeMicros || elapsed < 0) {
      lastDemand = elapsed < 2 * lifeMicros ? demand : 0;
      demand = 0;
      stretchStartMicros = now;
    }
    demand += charge.due();
    long size = blockSize(now);
    if (credit > size / 4) {
      return 0;
    }
    awaitingSweep = charge;
    double lastsMicros = (double) credit / (double) size * (double) lifeMicros / 2;
    return lastsMicros > 2 * Leases.SWEEP_MILLIS * 1_000
        ? 0
        : claimPurchase(charge.due(), credit, now);
  }

  /**
   * Returns what lasts half a block's life at the present rate. A young guess may only quadruple.
   */
  private long blockSize(long now) {
    double growth =
        Math.min(4, (double) lifeMicros / 2 / (double) Math.max(1, now - stretchStartMicros));
    return Math.max(lastDemand / 2, (long) ((double) demand * growth));
  }

  /** Returns how many permits the caller must now {@link #buy}, or 0. */
  private long claimPurchase(long cost, long credit, long now) {
    if (closed || demand + lastDemand < FEWEST_REQUESTS * cost || outlook.banMicros(now) > 0) {
      return 0;
    }
    long size =
        Math.min(
            blockSize(now),
            (outlook.remaining(now) - EXACT_REQUESTS * cost)
                / (PART_OF_REMAINDER * census.nodes()));
    return credit <= size / 4 && size >= FEWEST_REQUESTS * cost && startAsking()
        ? size - size % cost
        : 0;
  }

  private void add(@Nullable Answer paid, long askedMicros) {
    if (paid == null || !paid.fits()) {
      return;
    }
    long life = lifeMicros;
    for (int i = 0; i < paid.limitCount(); i++) {
      // What one window was charged must not be spent in the next.
      life =
          paid.limit(i) instanceof Window
              ? Math.min(life, paid.verdicts().get(i).resetMicros())
              : life;
    }
    // Spent blocks need no squaring, and a hot key buys many between two sweeps.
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
  }
}
