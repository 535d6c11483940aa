package dev.ratelimit.engine;

import dev.ratelimit.policy.Charge;
import java.util.ArrayList;
import java.util.List;

/**
 * The amount that a charge has spent, less any refunds, and whether it still holds permits.
 * Thread-safe.
 */
public final class Payment {

  private final ChargeResult result;
  private long amount;
  private boolean holdsPermits;
  private boolean estimate = true;

  Payment(ChargeResult result) {
    Charge charge = result.charge();
    this.result = result;
    this.amount = charge.due();
    this.holdsPermits = charge.allowance().limitsConcurrency() && charge.paid() == 0 && amount > 0;
  }

  /** Returns a payment for each of the results that has spent something on a count. */
  public static List<Payment> of(List<ChargeResult> results) {
    List<Payment> payments = new ArrayList<>(results.size());
    for (int i = 0; i < results.size(); i++) {
      if (results.get(i).isCounted() && results.get(i).fits()) {
        payments.add(new Payment(results.get(i)));
      }
    }
    return payments;
  }

  public Charge charge() {
    return result.charge();
  }

  public synchronized long amount() {
    return amount;
  }

  public synchronized boolean holdsPermits() {
    return holdsPermits;
  }

  ChargeResult result() {
    return result;
  }

  /** Returns how much of {@code most} can be given back, and counts that as done. */
  synchronized long takeRefund(long most) {
    long refund = Math.min(most, amount);
    amount -= refund;
    return refund;
  }

  /** Returns true to the one caller that must release the permits. */
  synchronized boolean takePermits() {
    boolean held = holdsPermits;
    holdsPermits = false;
    return held;
  }

  /** Marks the cost as final. Returns true the first time. */
  synchronized boolean markFinal() {
    boolean wasEstimate = estimate;
    estimate = false;
    return wasEstimate;
  }
}
