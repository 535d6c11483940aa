package dev.ratelimit.engine.request;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Payment;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One call of an annotated method that has been decided. No method blocks. */
public final class MethodCall {

  private final RequestPayments all;
  private final List<Payment> own;
  private final boolean inRequest;
  private final @Nullable Decision refusal;
  private final AtomicBoolean ended = new AtomicBoolean();

  MethodCall(
      RequestPayments all, List<Payment> own, boolean inRequest, @Nullable Decision refusal) {
    this.all = all;
    this.own = own;
    this.inRequest = inRequest;
    this.refusal = refusal;
  }

  /** Returns this call, or throws a {@link RateLimitExceededException} if it was refused. */
  public MethodCall requireAllowed() {
    if (refusal != null) {
      throw new RateLimitExceededException(refusal);
    }
    return this;
  }

  public boolean isInRequest() {
    return inRequest;
  }

  /** Returns whether it matters when the call's work ends. */
  public boolean holdsPermits() {
    return (inRequest ? own : all.find((payment, purpose) -> true))
        .stream().anyMatch(Payment::holdsPermits);
  }

  /** Ends a controller method's call, whose work lasts as long as the request. */
  public void endWithTheRequest() {
    if (inRequest) {
      all.addAll(own, RequestPayments.Purpose.REQUEST);
    } else {
      end(null);
    }
  }

  /**
   * Releases the call's permits. Repeated calls do nothing. A call that was ended by another call's
   * refusal can be refunded. A call that completed stays charged, because otherwise a loop that
   * ends in a refusal would cost nothing.
   */
  public void end(@Nullable Throwable failure) {
    if (ended.getAndSet(true)) {
      return;
    }
    if (inRequest) {
      all.endCall(own, failure instanceof RateLimitExceededException);
    } else {
      all.finishAll();
    }
  }
}
