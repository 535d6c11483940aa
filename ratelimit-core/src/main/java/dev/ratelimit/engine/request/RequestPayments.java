package dev.ratelimit.engine.request;

import dev.ratelimit.engine.Adjustments;
import dev.ratelimit.engine.Payment;
import dev.ratelimit.engine.Refund;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.support.Futures;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One request's payments, and what each was for. Thread-safe. It calls the store outside of its
 * monitor, since that can run other requests' callbacks.
 */
final class RequestPayments {

  private static final int UNAUTHORIZED = 401;

  /** Bounds a request that makes calls without end; later ones cannot be settled or refunded. */
  private static final int MAX_FINISHED = 1_000;

  enum Purpose {
    /** An attempt, or a call that has completed. A later refusal does not refund it. */
    DONE,
    /**
     * An attempt at a route that is not limited, which counts only if its credentials are wrong.
     */
    CREDENTIALS,
    REQUEST,
    /** A controller method that has not been called yet. */
    ADVANCE,
    RUNNING_CALL
  }

  private final Adjustments adjustments;
  private final Map<Payment, Purpose> payments = new LinkedHashMap<>(4);
  private @Nullable MethodRules paidInAdvance;
  private List<Payment> beforeRejectedLogin = List.of();
  private boolean ended;

  RequestPayments(Adjustments adjustments) {
    this.adjustments = adjustments;
  }

  void add(Payment payment, Purpose purpose) {
    // A client can leave while its request is being decided.
    if (putAndCheckEnded(payment, purpose) && purpose != Purpose.RUNNING_CALL) {
      var unused =
          adjustments.finish(
              List.of(payment), late -> purpose == Purpose.ADVANCE ? Refund.UNUSED : Refund.NONE);
    }
  }

  void addAdvance(MethodRules handler, List<Payment> advance) {
    addAll(advance, Purpose.ADVANCE);
    synchronized (this) {
      paidInAdvance = handler;
    }
  }

  void addAll(List<Payment> some, Purpose purpose) {
    for (int i = 0; i < some.size(); i++) {
      add(some.get(i), purpose);
    }
  }

  /** Returns what the filter has paid for this method, the first time; or null if it has not. */
  synchronized @Nullable List<Payment> claimAdvance(MethodRules method) {
    if (ended || !method.equals(paidInAdvance)) {
      return null;
    }
    paidInAdvance = null;
    List<Payment> advance = find((payment, purpose) -> purpose == Purpose.ADVANCE);
    addAll(advance, Purpose.RUNNING_CALL);
    return advance;
  }

  synchronized List<Payment> find(BiPredicate<Payment, Purpose> wanted) {
    List<Payment> found = new ArrayList<>(payments.size());
    for (Map.Entry<Payment, Purpose> entry : payments.entrySet()) {
      if (wanted.test(entry.getKey(), entry.getValue())) {
        found.add(entry.getKey());
      }
    }
    return found;
  }

  /**
   * Treats the payments so far as those of a 401 response. Later payments use the real status,
   * because the application may still serve the request.
   */
  synchronized void noteRejectedLogin() {
    beforeRejectedLogin = List.copyOf(payments.keySet());
  }

  /** Releases a call's permits. */
  void endCall(List<Payment> own, boolean refundable) {
    for (Payment payment : own) {
      var unused = adjustments.release(payment);
    }
    addAll(own, refundable ? Purpose.REQUEST : Purpose.DONE);
    if (removeIfTooMany(own)) {
      var unused = adjustments.finish(own, payment -> Refund.NONE);
    }
  }

  CompletableFuture<Void> refund(List<Payment> some) {
    return adjustments.finish(some, payment -> Refund.UNUSED);
  }

  CompletableFuture<Void> refundRequest() {
    return refund(find((payment, purpose) -> purpose == Purpose.REQUEST));
  }

  CompletableFuture<Void> releaseRequest() {
    return Futures.all(endingWithTheRequest().stream().map(adjustments::release).toList());
  }

  /** Treats the request's permits as those of a call that outlives it, and returns them. */
  synchronized List<Payment> keepBeyondRequest() {
    List<Payment> kept =
        find((payment, purpose) -> purpose != Purpose.RUNNING_CALL && payment.holdsPermits());
    addAll(kept, Purpose.RUNNING_CALL);
    return kept;
  }

  void finishAll() {
    var unused = adjustments.finish(find((payment, purpose) -> true), payment -> Refund.NONE);
  }

  /** Releases the request's permits, and gives back what was not used or does not count. */
  CompletableFuture<Void> endRequest(int status) {
    synchronized (this) {
      ended = true;
    }
    return adjustments.finish(endingWithTheRequest(), payment -> refundAfter(status, payment));
  }

  /** Makes the refunds of {@link #endRequest} ahead of it, newest first. Permits stay held. */
  void refundFor(int status) {
    List<Payment> ending = endingWithTheRequest();
    Collections.reverse(ending);
    for (Payment payment : ending) {
      Refund refund = refundAfter(status, payment);
      if (refund != Refund.NONE) {
        var unused = adjustments.refund(payment, Long.MAX_VALUE, refund);
      }
    }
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

  private synchronized boolean putAndCheckEnded(Payment payment, Purpose purpose) {
    payments.put(payment, purpose);
    return ended;
  }

  private synchronized boolean removeIfTooMany(List<Payment> finished) {
    return payments.size() > MAX_FINISHED && payments.keySet().removeAll(Set.copyOf(finished));
  }

  private synchronized Refund refundAfter(int answered, Payment payment) {
    int status = beforeRejectedLogin.contains(payment) ? UNAUTHORIZED : answered;
    Purpose purpose = payments.get(payment);
    if (purpose == Purpose.ADVANCE) {
      return Refund.UNUSED;
    }
    boolean counts =
        (purpose != Purpose.CREDENTIALS || status == UNAUTHORIZED)
            && payment.charge().policy().behavior().countStatus().includes(status);
    return counts || status == RequestAccount.UNANSWERED ? Refund.NONE : Refund.UNCOUNTED;
  }
}
