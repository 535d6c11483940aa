package dev.ratelimit.engine;

import dev.ratelimit.RateLimitExceededException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One call of an annotated method that has been allowed. No method blocks. */
public final class PaidCall {

  private final Ledger ledger;
  private final List<Payment> own;
  private final boolean inRequest;
  private final AtomicBoolean ended = new AtomicBoolean();

  PaidCall(Ledger ledger, List<Payment> own, boolean inRequest) {
    this.ledger = ledger;
    this.own = own;
    this.inRequest = inRequest;
  }

  /** Returns whether it matters when the call's work ends. */
  public boolean holdsPermits() {
    return (inRequest ? own : ledger.find((payment, purpose) -> true))
        .stream().anyMatch(Payment::holdsPermits);
  }

  public boolean isInRequest() {
    return inRequest;
  }

  /** Ends a controller method's call, whose work lasts as long as the request. */
  public void endWithTheRequest() {
    if (inRequest) {
      ledger.enter(own, Ledger.Purpose.REQUEST);
    } else {
      end(null);
    }
  }

  /**
   * Releases the call's permits, the first time. If another call's refusal ended it, it can be
   * refunded. Calls that ran to their end stay charged, or a loop that ends in a refusal would be
   * free.
   */
  public void end(@Nullable Throwable failure) {
    if (ended.getAndSet(true)) {
      return;
    }
    if (inRequest) {
      ledger.endCall(own, failure instanceof RateLimitExceededException);
    } else {
      ledger.releaseAll();
    }
  }
}
