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

  Ledger(Corrections corrections) {
    this.corrections = corrections;
  }

  synchronized void enter(List<Payment> some, Purpose purpose) {
    for (Payment payment : some) {
      payments.put(payment, purpose);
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

  /** Releases a call's permits. Its payments are kept only if something may still refund them. */
  synchronized void endCall(List<Payment> own, boolean cutShort) {
    corrections.close(own, payment -> false);
    enter(own, cutShort ? Purpose.REQUEST : Purpose.DONE);
    for (Payment payment : own) {
      if (!cutShort && countedStatuses(payment).isAll()) {
        payments.remove(payment);
      }
    }
  }

  StoreGuard.Pending refund(List<Payment> some) {
    return corrections.close(some, payment -> true);
  }

  void releaseAll() {
    corrections.close(find((payment, purpose) -> true), payment -> false);
  }

  /** Releases the request's permits, and gives back what was not used or does not count. */
  synchronized StoreGuard.Pending endRequest(int status) {
    // A call whose work outlives the request releases its permits itself.
    return corrections.close(
        find((payment, purpose) -> purpose != Purpose.RUNNING_CALL || !payment.holdsPermits()),
        payment -> !counts(payment, status));
  }

  private boolean counts(Payment payment, int status) {
    Purpose purpose = payments.get(payment);
    return purpose != Purpose.ADVANCE
        && (purpose != Purpose.GUESS || status == UNAUTHORIZED)
        && countedStatuses(payment).includes(status);
  }

  private static Statuses countedStatuses(Payment payment) {
    return payment.charge().policy().behavior().countStatus();
  }
}
