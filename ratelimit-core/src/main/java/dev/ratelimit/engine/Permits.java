package dev.ratelimit.engine;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.store.Check;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Scheduler;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Renews this node's concurrency permits in the store, and makes sure that each is released. */
public final class Permits {

  static final long RENEWAL_MICROS = Concurrency.LEASE_MICROS / 4;
  static final long RETRY_MICROS = 100_000;

  /** Beyond this, a permit whose release has failed is left to expire. */
  private static final int MAX_RETRIES = 10_000;

  private final Stores stores;
  private final Scheduler scheduler;
  private final AtomicBoolean renewing = new AtomicBoolean();
  private final AtomicInteger retries = new AtomicInteger();

  /** Bounded by the work in progress. Weak, so that the permit of a lost {@link Permit} expires. */
  private final Set<Payment> held =
      Collections.newSetFromMap(
          Caffeine.newBuilder()
              .weakKeys()
              .executor(Runnable::run)
              .<Payment, Boolean>build()
              .asMap());

  public Permits(Stores stores, Scheduler scheduler) {
    this.stores = stores;
    this.scheduler = scheduler;
  }

  void hold(Payment payment) {
    if (payment.holdsPermits()) {
      held.add(payment);
      if (!renewing.get() && !renewing.getAndSet(true)) {
        scheduler.repeat(this::renew, RENEWAL_MICROS);
      }
    }
  }

  /** Releases the payment's permits, if it still holds any. */
  CompletableFuture<?> release(Payment payment) {
    if (!payment.takePermits()) {
      return Futures.DONE;
    }
    held.remove(payment);
    return send(
        Checks.releasing(payment.result()), payment.result().source(), scheduler.nanoTime());
  }

  /** Releases whatever these checks took, in case a call that got no answer has run. */
  public void releaseIfTaken(List<Check> unanswered) {
    var unused = send(Checks.releasing(unanswered), DecisionSource.STORE, scheduler.nanoTime());
  }

  public CompletableFuture<Void> releaseAll() {
    return Futures.all(held.stream().map(this::release).toList());
  }

  /** Retries the release until it arrives or the permit expires. */
  private CompletableFuture<?> send(List<Check> releases, DecisionSource source, long firstNanos) {
    return stores
        .send(releases, source)
        .thenAccept(
            arrived -> {
              boolean expired =
                  scheduler.nanoTime() - firstNanos > Concurrency.LEASE_MICROS * 1_000;
              if (!arrived && !expired && retries.get() < MAX_RETRIES) {
                retries.incrementAndGet();
                scheduler.schedule(
                    () -> {
                      retries.decrementAndGet();
                      var unused = send(releases, source, firstNanos);
                    },
                    RETRY_MICROS);
              }
            });
  }

  private CompletableFuture<?> renew() {
    return Futures.all(
        held.stream()
            .map(
                payment ->
                    stores.send(Checks.renewing(payment.result()), payment.result().source()))
            .toList());
  }
}
