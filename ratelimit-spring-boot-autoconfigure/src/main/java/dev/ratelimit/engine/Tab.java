package dev.ratelimit.engine;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one request has been charged, by the filters and by annotated methods. It makes them add up
 * to all or none: nothing is charged twice, and a refusal gives back what was paid before it.
 */
public final class Tab {

  /** Something that was paid, and where; a refund must go to the same place. */
  public record Payment(List<Charge> charges, Source source) {}

  private record Receipt(Decision decision, Payment forCall) {}

  private static final Receipt NOTHING_DUE =
      new Receipt(Decision.uncounted(Policy.PLAN), new Payment(List.of(), Source.STORE));

  private final Engine engine;
  private final Consumer<Decision> onNearerLimit;

  /** A request can hand work to other threads. Held while the store is asked. */
  private final ReentrantLock lock = new ReentrantLock();

  private List<Bill.Line> lines = List.of();
  private final List<Payment> refundable = new ArrayList<>(2);
  private @Nullable MethodDemands prepaidMethod;
  private @Nullable Payment prepayment;
  private @Nullable Ruling nearest;

  /** The consumer hears of each allowed decision whose limit is the nearest to refusing so far. */
  public Tab(Engine engine, Consumer<Decision> onNearerLimit) {
    this.engine = engine;
    this.onNearerLimit = onNearerLimit;
  }

  /** Charges policies that count attempts, which no later refusal gives back. */
  public Decision chargeAttempt(List<Charge> charges) {
    return locked(
        () -> {
          Decision decision = pay(charges, List.of()).decision();
          refundable.clear();
          return decision;
        });
  }

  /**
   * Charges the policies of the request's path, and in the same step the fixed demands of the
   * method that will handle it.
   */
  public Decision chargeRequest(
      List<Charge> charges, @Nullable MethodDemands handler, Requester requester) {
    return locked(
        () -> {
          Receipt receipt = pay(charges, handler == null ? List.of() : handler.fixed(requester));
          if (receipt.decision().allowed()) {
            prepaidMethod = handler;
            prepayment = receipt.forCall();
          }
          return receipt.decision();
        });
  }

  /**
   * Charges one call of an annotated method.
   *
   * @param computed its demands that depend on the arguments
   * @return what the call itself has paid, for {@link #refusedWithin}
   * @throws RateLimitExceededException if the call is refused
   */
  public List<Payment> chargeCall(
      MethodDemands method, List<Demand> computed, Requester requester) {
    return locked(
        () -> {
          List<Payment> payments = new ArrayList<>(2);
          List<Demand> demands = new ArrayList<>(computed);
          if (method.equals(prepaidMethod)) {
            payments.add(requireNonNull(prepayment));
            prepaidMethod = null;
            prepayment = null;
          } else {
            demands.addAll(method.fixed(requester));
          }
          Receipt receipt = pay(List.of(), demands);
          if (!receipt.decision().allowed()) {
            refund(payments);
            throw new RateLimitExceededException(receipt.decision());
          }
          payments.add(receipt.forCall());
          return payments;
        });
  }

  /**
   * Notes that a call was cut short by the refusal of another. Calls that ran to their end stay
   * charged, or a loop that ends in a refusal would be free.
   */
  public void refusedWithin(List<Payment> payments) {
    locked(() -> refundable.addAll(payments));
  }

  /**
   * Gives back what a request paid, once it is answered with a refusal. Not sooner: the application
   * may catch the refusal and serve the request after all.
   */
  public void refundRefused() {
    locked(
        () -> {
          refund(refundable);
          refundable.clear();
          return true;
        });
  }

  /** Gives back what was paid in advance for a method that was not called after all. */
  public void refundUncalled() {
    locked(
        () -> {
          if (prepayment != null) {
            refund(List.of(prepayment));
          }
          prepaidMethod = null;
          prepayment = null;
          return true;
        });
  }

  private Receipt pay(List<Charge> ofPath, List<Demand> demands) {
    Bill bill = new Bill(lines, ofPath, demands);
    List<Charge> once = bill.dueOnce();
    List<Charge> due = new ArrayList<>(once);
    due.addAll(bill.duePerCall());
    Receipt receipt = NOTHING_DUE;
    if (!due.isEmpty()) {
      Ruling ruling = engine.charge(due);
      receipt = new Receipt(ruling.decision(), new Payment(bill.duePerCall(), ruling.source()));
      if (!ruling.allowed()) {
        return receipt;
      }
      if (!once.isEmpty()) {
        refundable.add(new Payment(once, ruling.source()));
      }
      if (nearest == null || ruling.headroom() <= nearest.headroom()) {
        nearest = ruling;
        onNearerLimit.accept(ruling.decision());
      }
    }
    lines = bill.settled();
    return receipt;
  }

  private void refund(List<Payment> payments) {
    payments.forEach(payment -> engine.refund(payment.charges(), payment.source()));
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
