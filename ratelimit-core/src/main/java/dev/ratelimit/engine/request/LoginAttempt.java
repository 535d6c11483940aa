package dev.ratelimit.engine.request;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.Adjustments;
import dev.ratelimit.engine.Payment;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.support.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A login that has been charged, and whose password is yet to be checked. No method blocks. */
public final class LoginAttempt {

  private final Reservation reservation;
  private final Adjustments adjustments;
  private final Runnable showUsage;

  LoginAttempt(Reservation reservation, Adjustments adjustments, Runnable showUsage) {
    this.reservation = reservation;
    this.adjustments = adjustments;
    this.showUsage = showUsage;
  }

  /** Returns the refusal, or null if the password may be checked. */
  public @Nullable Decision refusal() {
    return reservation.allowed() ? null : reservation.decision();
  }

  /** Clears the counts that it was charged to, and releases its permits. It never fails. */
  public CompletableFuture<Void> succeed() {
    List<CompletableFuture<?>> sent = new ArrayList<>();
    for (Payment payment : reservation.payments()) {
      sent.add(adjustments.clear(payment));
      sent.add(adjustments.release(payment));
    }
    return Futures.all(sent);
  }

  /**
   * Lets the response show the remaining attempts. A successful login does not, because they would
   * replace the headers of the caller's plan.
   */
  public void fail() {
    showUsage.run();
  }
}
