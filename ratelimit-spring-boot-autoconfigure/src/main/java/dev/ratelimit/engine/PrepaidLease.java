package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Verdict;
import dev.ratelimit.store.Window;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.core.Block;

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
    final long endMicros;

    PaidBlock(Answer paid, long endMicros) {
      this.paid = paid;
      this.endMicros = endMicros;
      this.balance = paid.charge().due();
    }
  }

  /** Oldest first. Bounded, since a block is bought only when the others are nearly spent. */
  private final Deque<PaidBlock> blocks = new ArrayDeque<>(2);

  private final long lifeMicros;

  /** The permits asked for in this and the last stretch of {@link #lifeMicros}. */
  private long demand;

  private long lastDemand;
  private long stretchEndMicros;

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
      if (closed || charge.cost() > charge.allowance().smallestCapacity()) {
        return null;
      }
      PaidBlock source = null;
      long credit = 0;
      for (PaidBlock block : blocks) {
        if (isLive(block, now)) {
          source = source == null && block.balance >= cost ? block : source;
          credit += block.balance;
        }
      }
      if (source != null && spend) {
        source.balance -= cost;
        credit -= cost;
      }
      answer = source == null ? null : answerFrom(source, charge, credit, now);
      toBuy = spend && cost > 0 ? nextBlockSize(cost, credit, now) : 0;
    }
    if (toBuy > 0) {
      ask(charge.costing(toBuy, 0), Terms.SPEND, paid -> add(paid, now), this::returnIfClosed);
    }
    return answer;
  }

  @Override
  synchronized void learn(Answer answer, long now) {
    outlook = new Outlook(answer, now);
  }

  @Override
  StoreGuard.Pending tidy(long now, Urgency urgent) {
    List<Check> refunds;
    StoreGuard.Pending sent = StoreGuard.Pending.NOTHING;
    while ((refunds = squareOldest(now, urgent)) != null) {
      sent = refunds.isEmpty() ? sent : stores.send(refunds, Source.STORE, false);
    }
    return sent;
  }

  /** Returns the checks that give a block's rest back, or null if no block is due. */
  private synchronized @Nullable List<Check> squareOldest(long now, Urgency urgent) {
    closed |= urgent == Urgency.SHUTDOWN || Math.abs(now - usedMicros) >= IDLE_MICROS;
    PaidBlock oldest = blocks.peekFirst();
    if (oldest == null || (!closed && oldest.balance > 0 && isLive(oldest, now))) {
      return null;
    }
    blocks.removeFirst().squared = true;
    return new Payment(oldest.paid).refund(oldest.balance, Refund.UNUSED);
  }

  private void returnIfClosed() {
    if (isClosed()) {
      tidy(clock.nowMicros(), Urgency.SHUTDOWN);
    }
  }

  /** A clock that has stepped back must not lengthen a block's life. */
  private boolean isLive(PaidBlock block, long now) {
    return now < block.endMicros && now > block.endMicros - 2 * lifeMicros;
  }

  private Answer answerFrom(PaidBlock block, Charge charge, long credit, long now) {
    Verdict[] verdicts = new Verdict[block.paid.limitCount()];
    for (int i = 0; i < verdicts.length; i++) {
      Verdict shown = outlook.verdict(i, outlook.remaining(i, now) + credit, 0, now);
      verdicts[i] =
          new Verdict(
              0, shown.remaining(), shown.resetMicros(), block.paid.verdicts().get(i).receipt());
    }
    return new Answer(charge, Arrays.asList(verdicts), Source.LOCAL, block);
  }

  /** Notes the demand. Returns how many permits to buy now, ahead of need, or 0. */
  private long nextBlockSize(long cost, long credit, long now) {
    usedMicros = now;
    if (now >= stretchEndMicros) {
      lastDemand = now < stretchEndMicros + lifeMicros ? demand : 0;
      demand = 0;
      stretchEndMicros = now + lifeMicros;
    }
    demand += cost;
    // At the present demand, it is spent before it ends even after waiting for the one before it.
    long size = Math.max(demand, lastDemand) / 2;
    if (credit > size / 4
        || size < FEWEST_REQUESTS * cost
        || isAsking()
        || outlook.known().banMicros() > outlook.age(now)) {
      return 0;
    }
    size =
        Math.min(
            size,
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
    while (!blocks.isEmpty() && blocks.getFirst().balance == 0) {
      blocks.removeFirst().squared = true;
    }
    blocks.add(new PaidBlock(paid, askedMicros + life));
  }
}
