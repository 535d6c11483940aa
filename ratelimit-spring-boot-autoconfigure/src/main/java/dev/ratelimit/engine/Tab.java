package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.Ledger.Purpose;
import dev.ratelimit.store.Limit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Charges one request, for the filters and for annotated methods. It makes them add up to all or
 * none: nothing is charged twice, and a refusal gives back what was paid before it.
 */
public final class Tab {

  /**
   * The status of a request whose client left before its answer. It counts, whatever it would have
   * been.
   */
  public static final int UNANSWERED = 0;

  private final Engine engine;
  private final Ledger ledger;
  private final BiConsumer<Decision, @Nullable Limit> onPayment;

  /**
   * Guards the fields below, since a request can hand work to other threads. Held while waiting.
   */
  private final ReentrantLock lock = new ReentrantLock();

  private final Terms terms = Terms.ofOneRequest();
  private List<Bill.Line> lines = List.of();
  private @Nullable MethodDemands paidInAdvance;
  private @Nullable Nearest nearest;

  private volatile @Nullable Nearest lastRefusal;
  private volatile @Nullable Policy shadowRefusal;
  private volatile boolean open = true;

  /** What the request has paid, as the calls after its end see it. */
  private @Nullable List<Bill.Line> linesAfterEnd;

  /**
   * The consumer hears, after each payment, of the decision whose limit is the nearest to refusing
   * so far.
   */
  public Tab(Engine engine, BiConsumer<Decision, @Nullable Limit> onPayment) {
    this.engine = engine;
    this.ledger = new Ledger(engine.corrections());
    this.onPayment = onPayment;
  }

  /** Returns a tab for one call that no request is behind. */
  public static Tab withoutRequest(Engine engine) {
    Tab tab = new Tab(engine, (decision, limit) -> {});
    tab.open = false;
    return tab;
  }

  public boolean holdsPermits() {
    return !ledger.find((payment, purpose) -> payment.holdsPermits()).isEmpty();
  }

  /** Returns whether its request is in progress. */
  public boolean isOpen() {
    return open;
  }

  /**
   * Charges policies that count attempts, which no later refusal gives back. Returns the refusal,
   * or null.
   */
  public @Nullable Decision chargeAttempt(List<Charge> charges, boolean onFreeRoute) {
    return pay(charges, List.of(), onFreeRoute ? Purpose.GUESS : Purpose.DONE, new ArrayList<>(0));
  }

  /**
   * Charges the policies of the request's path, and in the same step the fixed demands of the
   * method that will handle it. Returns the refusal, or null.
   */
  public @Nullable Decision chargeRequest(
      List<Charge> charges, @Nullable MethodDemands handler, Requester requester) {
    lock.lock();
    try {
      List<Payment> advance = new ArrayList<>(0);
      Decision refusal =
          pay(
              charges,
              handler == null ? List.of() : handler.fixed(requester),
              Purpose.REQUEST,
              advance);
      ledger.enter(advance, Purpose.ADVANCE);
      paidInAdvance = refusal == null ? handler : null;
      return refusal;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Charges one call of an annotated method.
   *
   * @param fixed its demands that the filter may have paid in advance, in which case they are not
   *     built
   * @param computed its demands that depend on the arguments
   * @throws RateLimitExceededException if the call is refused
   */
  public PaidCall chargeCall(
      MethodDemands method, Supplier<List<Demand>> fixed, List<Demand> computed) {
    lock.lock();
    try {
      List<Payment> own = new ArrayList<>(2);
      List<Demand> demands = new ArrayList<>(computed);
      if (method.equals(paidInAdvance)) {
        paidInAdvance = null;
        own.addAll(ledger.find((payment, purpose) -> purpose == Purpose.ADVANCE));
      } else {
        demands.addAll(fixed.get());
      }
      Decision refusal = demands.isEmpty() ? null : pay(List.of(), demands, Purpose.REQUEST, own);
      if (refusal != null) {
        ledger.refund(own).await();
        throw new RateLimitExceededException(refusal);
      }
      ledger.enter(own, Purpose.RUNNING_CALL);
      return new PaidCall(ledger, own, open);
    } finally {
      lock.unlock();
    }
  }

  /**
   * As {@link #chargeCall}, once the request has ended. The call holds its own permits, but does
   * not pay again for what the request stays charged with.
   */
  public PaidCall chargeLateCall(
      MethodDemands method, Supplier<List<Demand>> fixed, List<Demand> computed) {
    lock.lock();
    try {
      Tab late = withoutRequest(engine);
      late.lines =
          linesAfterEnd != null
              ? linesAfterEnd
              : lines.stream().filter(line -> !ledger.hasRefunded(line.charge())).toList();
      PaidCall call = late.chargeCall(method, fixed, computed);
      linesAfterEnd = late.lines;
      return call;
    } finally {
      lock.unlock();
    }
  }

  /** Returns the call if the filter has paid its fixed demands, else null. Does not block. */
  public @Nullable PaidCall claimAdvance(MethodDemands method) {
    if (!lock.tryLock()) {
      return null;
    }
    try {
      return open && method.equals(paidInAdvance) ? chargeCall(method, List::of, List.of()) : null;
    } finally {
      lock.unlock();
    }
  }

  /** Sets what the request costs a policy in all. */
  void settle(Policy policy, long cost) {
    lock.lock();
    try {
      List<Payment> paid =
          ledger.find((payment, purpose) -> payment.charge().policy().isSameAs(policy));
      if (paid.isEmpty()) {
        return;
      }
      Charge first = paid.get(0).charge();
      paid.removeIf(payment -> !payment.charge().sharesCountsWith(first));
      int before = paid.size();
      Nearest now = engine.corrections().settle(paid, cost);
      ledger.enter(paid.subList(before, paid.size()), Purpose.DONE);
      if (now != null && !policy.isShadow()) {
        report(now);
      }
    } finally {
      lock.unlock();
    }
  }

  /**
   * Gives back what a request paid, once it is answered with a refusal. Not sooner: the application
   * may catch the refusal and serve the request after all.
   */
  public void refundRefused() {
    ledger.refundRequest().await();
  }

  /** As {@link #refundRefused}, for an event loop. This node's later calls follow the refund. */
  public void refundRefusedWithoutWaiting() {
    ledger.refundRequest();
  }

  /** Returns the limit behind a refusal, if it is the last that this tab gave. */
  public @Nullable Limit limitBehind(Decision refusal) {
    Nearest last = lastRefusal;
    return last != null && last.decision().equals(refusal) ? last.limit() : null;
  }

  /** Returns a shadow policy that would have refused the request, or null. */
  public @Nullable Policy shadowRefusal() {
    return shadowRefusal;
  }

  /** Ends a request that was answered with this status. */
  public void close(int status) {
    open = false;
    ledger.endRequest(status).await();
  }

  /** Makes the refunds of {@link #close} ahead of it, without waiting. Permits stay held. */
  public void refundFor(int status) {
    ledger.refundFor(status);
  }

  /** As {@link #close}, for an event loop. */
  public void closeWithoutWaiting(int status) {
    open = false;
    ledger.endRequest(status);
  }

  /** Returns the refusal, or null. What is paid for one call alone is added to {@code perCall}. */
  private @Nullable Decision pay(
      List<Charge> ofPath, List<Demand> demands, Purpose otherwise, List<Payment> perCall) {
    lock.lock();
    try {
      Bill bill = new Bill(lines, ofPath, demands);
      List<Charge> due = bill.due();
      if (!due.isEmpty()) {
        Ruling ruling = engine.charge(due, terms);
        if (!ruling.allowed()) {
          lastRefusal = ruling.nearest();
          return ruling.decision();
        }
        for (Payment payment : ruling.payments()) {
          if (bill.isPerCall(payment.charge())) {
            perCall.add(payment);
          } else {
            ledger.enter(List.of(payment), otherwise);
          }
        }
        shadowRefusal = ruling.shadowRefusal() != null ? ruling.shadowRefusal() : shadowRefusal;
        report(ruling.nearest());
      }
      lines = bill.settled();
      return null;
    } finally {
      lock.unlock();
    }
  }

  private void report(Nearest candidate) {
    if (nearest == null
        || candidate.headroom() <= nearest.headroom()
        || candidate.decision().policy().equals(nearest.decision().policy())) {
      nearest = candidate;
    }
    // The server reuses a response once its request has ended.
    if (open) {
      onPayment.accept(nearest.decision(), nearest.limit());
    }
  }
}
