package dev.ratelimit.engine;

import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Counter;
import dev.ratelimit.support.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Changes payments after the decision. An adjustment goes straight to where the charge was counted,
 * not through the stages. If Redis fails, it is replayed later.
 */
public final class Adjustments {

  private final Stores stores;
  private final Permits permits;
  private final DecisionListener listener;

  public Adjustments(Stores stores, Permits permits, DecisionListener listener) {
    this.stores = stores;
    this.permits = permits;
    this.listener = listener;
  }

  /**
   * Ends payments: releases their permits, and makes the refunds that are due. It may be repeated.
   */
  public CompletableFuture<Void> finish(List<Payment> payments, Function<Payment, Refund> refunds) {
    List<CompletableFuture<?>> sent = new ArrayList<>(0);
    // Newest first, since a leaky bucket takes back only its last slot.
    for (int i = payments.size() - 1; i >= 0; i--) {
      Payment payment = payments.get(i);
      Refund refund = refunds.apply(payment);
      if (payment.holdsPermits()) {
        sent.add(permits.release(payment));
      }
      if (refund != Refund.NONE) {
        sent.add(refund(payment, Long.MAX_VALUE, refund));
      } else if (payment.markFinal()) {
        listener.onSettled(payment.result());
      }
    }
    return Futures.all(sent);
  }

  /** Releases the payment's permits. Its cost may still be settled. */
  public CompletableFuture<?> release(Payment payment) {
    return permits.release(payment);
  }

  /** Gives back up to {@code most} of a payment. Its permits stay held. */
  public CompletableFuture<?> refund(Payment payment, long most, Refund kind) {
    CompletableFuture<?> sent = send(payment, most, kind);
    listener.onAdjustment(payment.charge());
    return sent;
  }

  /**
   * Undoes the first part of a decision whose later part was refused. Listeners are not notified,
   * since the counts are as they were before the decision.
   */
  public CompletableFuture<Void> rollBack(List<ChargeResult> spent) {
    return Futures.all(
        Payment.of(spent).stream()
            .<CompletableFuture<?>>flatMap(
                payment ->
                    Stream.of(
                        permits.release(payment), send(payment, Long.MAX_VALUE, Refund.UNUSED)))
            .toList());
  }

  /**
   * Adjusts payments on the same counts so that they total {@code cost}. Run one such call at a
   * time for them.
   *
   * @param onExtra gets the further payment, if the cost is higher
   * @return how the counts then stand, if that is known
   */
  public CompletableFuture<Optional<ChargeResult>> settle(
      List<Payment> payments, long cost, Consumer<Payment> onExtra) {
    long excess =
        payments.stream().mapToLong(Payment::amount).sum() - Math.min(cost, Limit.MAX_USED);
    long owed = Math.max(0, -excess);
    for (int i = payments.size() - 1; i >= 0; i--) {
      Payment payment = payments.get(i);
      long back = Math.max(0, Math.min(excess, payment.amount()));
      var unused = send(payment, back, Refund.UNCOUNTED);
      excess -= back;
    }
    // This call reaches the store after the refunds. If nothing is owed, it only reads the
    // resulting counts.
    Payment last = payments.get(payments.size() - 1);
    Charge extra = last.charge().extraPayment(owed);
    return raise(extra, last.result())
        .thenApply(
            raised -> {
              payments.forEach(payment -> listener.onAdjustment(payment.charge()));
              raised
                  .filter(result -> owed > 0)
                  .map(result -> new Payment(result.inQuotaPeriodsOf(last.result())))
                  .ifPresent(
                      payment -> {
                        payment.markFinal();
                        onExtra.accept(payment);
                      });
              Optional<ChargeResult> settled =
                  raised.map(
                      result ->
                          new ChargeResult(
                              extra.costing(cost, 0), result.checks(), result.source()));
              settled.ifPresent(listener::onSettled);
              return settled;
            });
  }

  /**
   * Resets the counts that a payment was charged to. Bans and permits are kept. The future never
   * fails.
   */
  public CompletableFuture<Void> clear(Payment payment) {
    var unused = payment.takeRefund(Long.MAX_VALUE);
    Charge charge = payment.charge();
    List<Counter> counters =
        charge.allowance().counters().stream()
            .filter(counter -> !(counter.limit() instanceof Concurrency))
            .toList();
    return stores
        .of(payment.result().source())
        .erase(counters, charge.limitKey())
        .exceptionally(storeFailure -> null)
        .thenRun(() -> listener.onAdjustment(charge));
  }

  private CompletableFuture<Optional<ChargeResult>> raise(Charge extra, ChargeResult spent) {
    DecisionSource source = spent.source();
    return stores
        .of(source)
        .decide(Checks.raising(spent, extra.due()))
        .thenApply(checks -> Optional.of(new ChargeResult(extra, checks, source)))
        .exceptionally(failure -> Optional.empty());
  }

  private CompletableFuture<?> send(Payment payment, long most, Refund kind) {
    payment.markFinal();
    long amount = payment.takeRefund(most);
    ChargeResult.Block block = payment.result().block();
    if (block != null && block.takeBack(amount)) {
      return Futures.DONE;
    }
    return Futures.then(
        block == null ? Futures.DONE : block.paymentSent(),
        sent ->
            stores.send(
                Checks.refunding(payment.result(), amount, kind), payment.result().source()));
  }
}
