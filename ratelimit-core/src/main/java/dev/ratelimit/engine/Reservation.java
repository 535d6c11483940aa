package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Sequence;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A decision, with the methods to settle, release or cancel it. No method blocks. */
public final class Reservation {

  private final List<ChargeResult> results;
  private final ChargeResult nearest;
  private final List<Payment> payments;
  private final Adjustments adjustments;

  /** Created by the first settlement, which most reservations never have. */
  private @Nullable Settlements settlements;

  private record Settlements(Sequence sequence, List<Payment> payments) {}

  Reservation(
      List<ChargeResult> results,
      ChargeResult nearest,
      List<Payment> payments,
      Adjustments adjustments) {
    this.results = results;
    this.nearest = nearest;
    this.payments = payments;
    this.adjustments = adjustments;
  }

  public boolean allowed() {
    return nearest.fits();
  }

  public Decision decision() {
    return nearest.decision();
  }

  /** Returns the enforced policy's result that is nearest to refusing. */
  public ChargeResult nearest() {
    return nearest;
  }

  /** Returns the delay until its slot in a leaky bucket, as of the decision. */
  public long delayMicros() {
    ChargeResult slowest = Limiter.mostDelayed(results);
    return slowest == null ? 0 : slowest.delayMicros();
  }

  /** Returns each policy's result, those of shadow policies included. */
  public List<ChargeResult> results() {
    return results;
  }

  /** Returns what it has spent, if it was allowed in the mode {@code HOLD}. */
  public List<Payment> payments() {
    return payments;
  }

  /** Sets the cost of a held reservation with one charge. Throws if the cost is negative. */
  public CompletableFuture<?> settle(long cost) {
    if (payments.isEmpty()) {
      return Futures.DONE;
    }
    long valid = payments.get(0).charge().policy().validCost(cost);
    Settlements all = settlements();
    return all.sequence.next(() -> adjustments.settle(all.payments, valid, all.payments::add));
  }

  /** Releases its concurrency permits. The cost stays charged. */
  public CompletableFuture<Void> release() {
    return adjustments.finish(payments, payment -> Refund.NONE);
  }

  /**
   * Gives back all that it has spent, for work that never started. Call it once at most, and not
   * after a peek.
   */
  public CompletableFuture<Void> cancel() {
    return allowed()
        ? adjustments.finish(
            payments.isEmpty() ? Payment.of(results) : payments, payment -> Refund.UNUSED)
        : Futures.DONE;
  }

  private synchronized Settlements settlements() {
    if (settlements == null) {
      settlements = new Settlements(new Sequence(), new ArrayList<>(payments));
    }
    return settlements;
  }
}
