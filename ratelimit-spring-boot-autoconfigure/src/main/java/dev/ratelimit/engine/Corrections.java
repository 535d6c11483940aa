package dev.ratelimit.engine;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.Daemons;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Verdict;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What happens to payments afterwards: refunds, true costs, and renewing and releasing permits. If
 * the store fails, a refund is lost, and a release is sent once it is back.
 */
final class Corrections implements AutoCloseable {

  private static final long RENEWAL_MICROS = Concurrency.LEASE_MICROS / 4;

  private final Stores stores;
  private final RefusalMemory refusals;
  private final ScheduledExecutorService renewer = Daemons.scheduler("ratelimit-permits-");
  private final AtomicBoolean renewing = new AtomicBoolean();

  /**
   * Bounded by the work in progress. Weak, so that a permit that nobody can close any more lapses.
   */
  private final Set<Payment> held =
      Collections.newSetFromMap(
          Caffeine.newBuilder()
              .weakKeys()
              .executor(Runnable::run)
              .<Payment, Boolean>build()
              .asMap());

  Corrections(Stores stores, RefusalMemory refusals) {
    this.stores = stores;
    this.refusals = refusals;
  }

  /** Keeps the payment's permits alive until it is released. */
  @SuppressWarnings("FutureReturnValueIgnored") // Sending does not throw.
  void hold(Payment payment) {
    if (payment.holdsPermits()) {
      held.add(payment);
      if (!renewing.get() && renewing.compareAndSet(false, true)) {
        renewer.scheduleAtFixedRate(
            this::renew, RENEWAL_MICROS, RENEWAL_MICROS, TimeUnit.MICROSECONDS);
      }
    }
  }

  /** Releases the permits of all these payments, and makes the refunds that are due. */
  StoreGuard.Pending close(List<Payment> payments, Function<Payment, Refund> refunds) {
    StoreGuard.Pending last = StoreGuard.Pending.NOTHING;
    for (Payment payment : payments) {
      if (payment.holdsPermits()) {
        held.remove(payment);
        last = last.and(send(payment, payment.release(), true));
      }
    }
    return last.and(refund(payments, refunds));
  }

  /** Makes the refunds that are due. Permits stay held. */
  StoreGuard.Pending refund(List<Payment> payments, Function<Payment, Refund> refunds) {
    StoreGuard.Pending last = StoreGuard.Pending.NOTHING;
    // Newest first, since a leaky bucket takes back only its last slot.
    for (int i = payments.size() - 1; i >= 0; i--) {
      last = last.and(refund(payments.get(i), refunds.apply(payments.get(i))));
    }
    return last;
  }

  private StoreGuard.Pending refund(Payment payment, Refund refund) {
    if (refund == Refund.NONE) {
      return StoreGuard.Pending.NOTHING;
    }
    StoreGuard.Pending sent = send(payment, payment.refund(Long.MAX_VALUE, refund), false);
    refusals.forget(payment.charge());
    return sent;
  }

  /** Takes back what a request has only just spent from a lease, without waiting. */
  void returnToLease(Answer answer) {
    Payment payment = new Payment(answer);
    send(payment, payment.refund(Long.MAX_VALUE, Refund.UNUSED), false);
  }

  /**
   * Brings payments on the same counts to a cost in all; a higher one adds a payment to the list.
   * Returns how the allowance then stands, or null if that is not known.
   */
  @Nullable Nearest settle(List<Payment> payments, long cost) {
    long excess =
        payments.stream().mapToLong(Payment::amount).sum() - Math.min(cost, Limit.MAX_USED);
    long owed = Math.max(0, -excess);
    for (int i = payments.size() - 1; i >= 0 && excess > 0; i--) {
      Payment payment = payments.get(i);
      long back = Math.min(excess, payment.amount());
      send(payment, payment.refund(back, Refund.UNCOUNTED), false);
      excess -= back;
    }
    // It follows the refunds to the store, so with nothing owed it reads their result.
    Payment last = payments.get(payments.size() - 1);
    Charge extra = last.charge().costing(owed + 1, 1);
    List<Check> checks = extra.raising(owed);
    Source source = last.source();
    List<Verdict> verdicts = stores.decide(checks, source);
    if (verdicts == null && extra.policy().behavior().onStoreFailure() == OnStoreFailure.LOCAL) {
      source = Source.FALLBACK;
      verdicts = stores.decide(checks, source);
    }
    refusals.forget(extra);
    if (verdicts == null) {
      return null;
    }
    if (owed > 0) {
      payments.add(new Payment(new Answer(extra, verdicts, source)));
    }
    return new Answer(extra.costing(cost, 0), verdicts, source).nearest();
  }

  @Override
  public void close() {
    renewer.shutdownNow();
    close(List.copyOf(held), payment -> Refund.NONE).await();
  }

  private void renew() {
    held.forEach(payment -> send(payment, payment.renewal(), false));
  }

  private StoreGuard.Pending send(Payment payment, List<Check> checks, boolean repeatable) {
    return stores.send(checks, payment.source(), repeatable);
  }
}
