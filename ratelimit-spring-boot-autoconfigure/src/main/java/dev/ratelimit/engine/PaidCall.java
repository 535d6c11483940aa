package dev.ratelimit.engine;

import java.util.List;

/** One call of an annotated method that has been allowed. No method blocks. */
public final class PaidCall {

  private final Ledger ledger;
  private final List<Payment> own;

  PaidCall(Ledger ledger, List<Payment> own) {
    this.ledger = ledger;
    this.own = own;
  }

  /** Returns whether it matters when the call's work ends. */
  public boolean holdsPermits() {
    return !ledger.find((payment, purpose) -> payment.holdsPermits()).isEmpty();
  }

  /** Makes the call's charges the request's own, to be held until that ends. */
  public void lastsAsLongAsTheRequest() {
    ledger.enter(own, Ledger.Purpose.REQUEST);
  }

  /**
   * Ends a call within a request.
   *
   * @param cutShort whether another call's refusal ended it. Calls that ran to their end stay
   *     charged, or a loop that ends in a refusal would be free.
   */
  public void end(boolean cutShort) {
    ledger.endCall(own, cutShort);
  }

  /** Ends a call that no request is behind. */
  public void endAlone() {
    ledger.releaseAll();
  }
}
