package dev.ratelimit.engine;

import dev.ratelimit.policy.Charge;
import dev.ratelimit.support.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Changes a key's counts for a caller that has no {@link Reservation} to settle, such as a proxy
 * that reports a request's true cost in a separate call.
 *
 * <p>The original payment is not known. A correction therefore reads the counts first, and applies
 * to the latest payment on them. No method blocks.
 */
public record Corrections(Limiter limiter) {

  /** Subtracts the charge's cost from its counts, down to zero. */
  public CompletableFuture<?> refund(Charge charge) {
    return settle(charge.costing(charge.cost(), 0), 0);
  }

  /** Adds the charge's cost to its counts, even beyond their limits. */
  public CompletableFuture<?> add(Charge charge) {
    return settle(charge.costing(0, 0), charge.cost());
  }

  private CompletableFuture<?> settle(Charge paid, long cost) {
    // Nothing is due, so both modes only read. A peek would skip a shadow policy.
    AcquireOptions read = paid.policy().isShadow() ? AcquireOptions.SPEND : AcquireOptions.PEEK;
    return limiter
        .acquire(List.of(paid.extraPayment(0)), read, new Waiter())
        .thenCompose(
            counts -> {
              List<Payment> payments = paymentsOn(counts, paid);
              return payments.isEmpty()
                  ? Futures.DONE
                  : limiter.adjustments().settle(payments, cost, extra -> {}).thenRun(() -> {});
            });
  }

  /** Leaves out the ban's result, because a banned caller's counts are corrected too. */
  private static List<Payment> paymentsOn(Reservation counts, Charge paid) {
    return Payment.of(
        counts.results().stream()
            .filter(ChargeResult::isCounted)
            .map(
                now ->
                    new ChargeResult(paid, now.checks().subList(0, now.limitCount()), now.source()))
            .toList());
  }
}
