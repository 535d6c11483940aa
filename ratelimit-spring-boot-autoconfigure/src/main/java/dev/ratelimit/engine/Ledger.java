package dev.ratelimit.engine;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/**
 * One request's payments, and what each was for, which decides what becomes of it. Thread-safe. No
 * method waits for the store, so an event loop may call it.
 */
final class Ledger {

  private static final int UNAUTHORIZED = 401;

  /** Bounds a request that makes calls without end; later ones cannot be settled or refunded. */
  private static final int MAX_FINISHED = 1_000;

  enum Purpose {
    /** An attempt, or a call that ran to its end: a refusal does not give it back. */
    DONE,
    /** An attempt at a free route, which counts only if its credentials are wrong. */
    GUESS,
    REQUEST,
    /** A controller method that has not been called yet. */
    ADVANCE,
    RUNNING_CALL
  }

  private final Corrections corrections;
  private final Map<Payment, Purpose> payments = new LinkedHashMap<>(4);
  private boolean ended;

  Ledger(Corrections corrections) {
    this.corrections = corrections;
  }

  synchronized void enter(List<Payment> some, Purpose purpose) {
    for (Payment payment : some) {
      payments.put(payment, purpose);
    }
    // A client can leave while its request is being decided.
    if (ended && purpose != Purpose.RUNNING_CALL) {
      corrections.close(some, payment -> purpose == Purpose.ADVANCE ? Refund.UNUSED : Refund.NONE);
    }
  }

  synchronized List<Payment> find(BiPredicate<Payment, Purpose> wanted) {
    List<Payment> found = new ArrayList<>(payments.size());
    payments.forEach(
        (payment, purpose) -> {
          if (wanted.test(payment, purpose)) {
            found.add(payment);
          }
        });
    return found;
  }

  /** Releases a call's permits. */
  synchronized void endCall(List<Payment> own, boolean cutShort) {
    corrections.close(own, payment -> Refund.NONE);
    enter(own, cutShort ? Purpose.REQUEST : Purpose.DONE);
    if (payments.size() > MAX_FINISHED) {
      own.forEach(payments::remove);
    }
  }

  StoreGuard.Pending refund(List<Payment> some) {
    return corrections.close(some, payment -> Refund.UNUSED);
  }

  StoreGuard.Pending refundRequest() {
    return refund(find((payment, purpose) -> purpose == Purpose.REQUEST));
  }

  void releaseAll() {
    corrections.close(find((payment, purpose) -> true), payment -> Refund.NONE);
  }

  /** Releases the request's permits, and gives back what was not used or does not count. */
  synchronized StoreGuard.Pending endRequest(int status) {
    ended = true;
    return corrections.close(endingWithTheRequest(), payment -> refundAfter(status, payment));
  }

  synchronized void refundFor(int status) {
    corrections.refund(endingWithTheRequest(), payment -> refundAfter(status, payment));
  }

  /** Returns whether all that was paid on a charge's counts has been given back. */
  boolean hasRefunded(Charge charge) {
    return charge.paid() > 0
        && find((payment, purpose) ->
                payment.charge().sharesCountsWith(charge) && payment.amount() > 0)
            .isEmpty();
  }

  /** A call whose work outlives the request releases its permits itself. */
  private List<Payment> endingWithTheRequest() {
    return find((payment, purpose) -> purpose != Purpose.RUNNING_CALL || !payment.holdsPermits());
  }

  private Refund refundAfter(int status, Payment payment) {
    Purpose purpose = payments.get(payment);
    if (purpose == Purpose.ADVANCE) {
      return Refund.UNUSED;
    }
    boolean counts =
        (purpose != Purpose.GUESS || status == UNAUTHORIZED)
            && payment.charge().policy().behavior().countStatus().includes(status);
    return counts || status == Tab.UNANSWERED ? Refund.NONE : Refund.UNCOUNTED;
  }
}
