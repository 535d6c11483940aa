package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one request has been charged, by the filters and by annotated methods. It makes them add up
 * to all or none: nothing is charged twice, and a refusal gives back what was paid before it.
 */
public final class Tab {

  /** What a payment was for, which decides what becomes of it. */
  private enum Purpose {
    /** An attempt, or a call that ran to its end: a refusal does not give it back. */
    DONE,
    /** An attempt at a free route, which counts only if its credentials are wrong. */
    GUESS,
    REQUEST,
    /** A controller method that has not been called yet. */
    ADVANCE,
    RUNNING_CALL
  }

  /** One call of an annotated method. */
  public final class Call {

    private final List<Payment> own;

    private Call(List<Payment> own) {
      this.own = own;
    }

    /** Returns whether anything is held until the call's work has ended. */
    public boolean holdsPermits() {
      return locked(() -> payments.keySet().stream().anyMatch(Payment::holdsPermits));
    }

    /** Makes the call's charges the request's own, to be held until that ends. */
    public void lastsAsLongAsTheRequest() {
      locked(() -> mark(own, Purpose.REQUEST));
    }

    /**
     * Releases the call's permits, without blocking.
     *
     * @param cutShort whether another call's refusal ended it. Calls that ran to their end stay
     *     charged, or a loop that ends in a refusal would be free.
     */
    public void end(boolean cutShort) {
      engine.corrections().close(own, payment -> false);
      locked(
          () -> {
            mark(own, cutShort ? Purpose.REQUEST : Purpose.DONE);
            own.stream()
                .filter(payment -> !cutShort && countedStatuses(payment).isAll())
                .forEach(payments::remove);
            return true;
          });
    }
  }

  private static final int UNAUTHORIZED = 401;
  private static final Ruling NOTHING_DUE =
      new Ruling(
          new Nearest(Decision.uncounted(Policy.PLAN), Long.MAX_VALUE), List.of(), List.of());

  private final Engine engine;
  private final Consumer<Decision> onNearerLimit;

  /** A request can hand work to other threads. Held while the store is asked. */
  private final ReentrantLock lock = new ReentrantLock();

  private final Map<Payment, Purpose> payments = new LinkedHashMap<>(4);
  private List<Bill.Line> lines = List.of();
  private @Nullable MethodDemands paidInAdvance;
  private @Nullable Nearest nearest;

  /** The consumer hears of each allowed decision whose limit is the nearest to refusing so far. */
  public Tab(Engine engine, Consumer<Decision> onNearerLimit) {
    this.engine = engine;
    this.onNearerLimit = onNearerLimit;
  }

  /** Charges policies that count attempts, which no later refusal gives back. */
  public Decision chargeAttempt(List<Charge> charges, boolean onFreeRoute) {
    return locked(
        () ->
            pay(charges, List.of(), onFreeRoute ? Purpose.GUESS : Purpose.DONE, Purpose.DONE)
                .decision());
  }

  /**
   * Charges the policies of the request's path, and in the same step the fixed demands of the
   * method that will handle it.
   */
  public Decision chargeRequest(
      List<Charge> charges, @Nullable MethodDemands handler, Requester requester) {
    return locked(
        () -> {
          Ruling ruling =
              pay(
                  charges,
                  handler == null ? List.of() : handler.fixed(requester),
                  Purpose.REQUEST,
                  Purpose.ADVANCE);
          paidInAdvance = ruling.allowed() ? handler : null;
          return ruling.decision();
        });
  }

  /**
   * Charges one call of an annotated method.
   *
   * @param computed its demands that depend on the arguments
   * @throws RateLimitExceededException if the call is refused
   */
  public Call chargeCall(MethodDemands method, List<Demand> computed, Requester requester) {
    return locked(
        () -> {
          List<Payment> own = new ArrayList<>(2);
          List<Demand> demands = new ArrayList<>(computed);
          if (method.equals(paidInAdvance)) {
            paidInAdvance = null;
            own.addAll(paymentsFor(Purpose.ADVANCE));
          } else {
            demands.addAll(method.fixed(requester));
          }
          Ruling ruling = pay(List.of(), demands, Purpose.REQUEST, Purpose.RUNNING_CALL);
          if (!ruling.allowed()) {
            engine.corrections().close(own, payment -> true).await();
            throw new RateLimitExceededException(ruling.decision());
          }
          for (Payment payment : ruling.payments()) {
            if (payments.get(payment) == Purpose.RUNNING_CALL) {
              own.add(payment);
            }
          }
          mark(own, Purpose.RUNNING_CALL);
          return new Call(own);
        });
  }

  /** Sets what the request costs a policy in all. */
  void settle(Policy policy, long cost) {
    locked(
        () -> {
          List<Payment> paid = new ArrayList<>();
          for (Payment payment : payments.keySet()) {
            if (payment.charge().policy() == policy
                && (paid.isEmpty() || payment.charge().sharesCountsWith(paid.get(0).charge()))) {
              paid.add(payment);
            }
          }
          Nearest now = paid.isEmpty() ? null : engine.corrections().settle(paid, cost);
          paid.forEach(payment -> payments.putIfAbsent(payment, Purpose.DONE));
          return now != null && report(now);
        });
  }

  /**
   * Gives back what a request paid, once it is answered with a refusal. Not sooner: the application
   * may catch the refusal and serve the request after all.
   */
  public void refundRefused() {
    locked(() -> engine.corrections().close(paymentsFor(Purpose.REQUEST), payment -> true)).await();
  }

  /**
   * Ends a request. It releases its permits, and gives back what was not used or does not count.
   */
  public void close(int status) {
    locked(
            () ->
                engine
                    .corrections()
                    .close(
                        // A call whose work outlives the request releases its permits itself.
                        payments.keySet().stream()
                            .filter(
                                payment ->
                                    payments.get(payment) != Purpose.RUNNING_CALL
                                        || !payment.holdsPermits())
                            .toList(),
                        payment -> !counts(payment, status)))
        .await();
  }

  /** Ends a call that no request is behind, without blocking. */
  public void closeWithoutResponse() {
    locked(() -> engine.corrections().close(List.copyOf(payments.keySet()), payment -> false));
  }

  private Ruling pay(List<Charge> ofPath, List<Demand> demands, Purpose ifOnce, Purpose ifPerCall) {
    Bill bill = new Bill(lines, ofPath, demands);
    List<Charge> due = bill.due();
    Ruling ruling = due.isEmpty() ? NOTHING_DUE : engine.charge(due, Terms.HOLD);
    if (ruling.allowed()) {
      lines = bill.settled();
      for (Payment payment : ruling.payments()) {
        payments.put(payment, bill.isPerCall(payment.charge()) ? ifPerCall : ifOnce);
      }
      if (!ruling.payments().isEmpty()) {
        report(ruling.nearest());
      }
    }
    return ruling;
  }

  private boolean report(Nearest candidate) {
    boolean nearer =
        nearest == null
            || candidate.headroom() <= nearest.headroom()
            || candidate.decision().policy().equals(nearest.decision().policy());
    if (nearer) {
      nearest = candidate;
      onNearerLimit.accept(candidate.decision());
    }
    return nearer;
  }

  private List<Payment> paymentsFor(Purpose purpose) {
    List<Payment> found = new ArrayList<>(2);
    payments.forEach(
        (payment, its) -> {
          if (its == purpose) {
            found.add(payment);
          }
        });
    return found;
  }

  private boolean mark(List<Payment> some, Purpose purpose) {
    some.forEach(payment -> payments.put(payment, purpose));
    return true;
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

  private <T> T locked(Supplier<T> step) {
    lock.lock();
    try {
      return step.get();
    } finally {
      lock.unlock();
    }
  }
}
