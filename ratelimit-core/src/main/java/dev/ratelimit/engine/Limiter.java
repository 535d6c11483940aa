package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Passes charges through the stages, waits where they must, and reports the decision. */
public final class Limiter {

  /** How often a caller that waits for a concurrency permit asks again. */
  private static final long POLL_MICROS = 25_000;

  private final Stage stages;
  private final Permits permits;
  private final Adjustments adjustments;
  private final WaitQueue waits;
  private final Scheduler scheduler;
  private final DecisionListener listener;

  public Limiter(
      Stage stages,
      Permits permits,
      Adjustments adjustments,
      WaitQueue waits,
      Scheduler scheduler,
      DecisionListener listener) {
    this.stages = stages;
    this.permits = permits;
    this.adjustments = adjustments;
    this.waits = waits;
    this.scheduler = scheduler;
    this.listener = listener;
  }

  /**
   * Charges all or none. It never blocks, and does not fail when the store does. The future is
   * complete already if this node decided. Otherwise it completes on Redis's I/O thread or the
   * timer's, so no application code may run in its callbacks.
   *
   * @param charges at least one, and no two on the same counts
   */
  public CompletableFuture<Reservation> acquire(
      List<Charge> charges, AcquireOptions options, Waiter waiter) {
    if (options.timeoutMicros() == AcquireOptions.TRY_ONCE) {
      return attempt(charges, options, waiter);
    }
    CompletableFuture<Reservation> outcome = new CompletableFuture<>();
    new Retries(charges, options, waiter, outcome).attempt();
    return outcome;
  }

  /**
   * Asks the stages once, for a caller that does its own waiting and reporting. A leaky bucket
   * gives a slot that is at most the options' timeout away; see {@link Reservation#delayMicros}.
   */
  public CompletableFuture<Reservation> reserve(List<Charge> charges, AcquireOptions options) {
    return stages
        .charge(charges, options)
        .thenApply(results -> reservation(charges, results, options));
  }

  /** Returns a reservation that allows a charge without counting or reporting it. */
  public Reservation exempt(Charge charge) {
    return withoutPayments(ChargeResult.allowedUncounted(charge, DecisionSource.LOCAL));
  }

  public Adjustments adjustments() {
    return adjustments;
  }

  private CompletableFuture<Reservation> attempt(
      List<Charge> charges, AcquireOptions options, Waiter waiter) {
    return Futures.then(
        stages.charge(charges, options), results -> conclude(charges, results, options, waiter));
  }

  private Reservation reservation(
      List<Charge> charges, List<ChargeResult> results, AcquireOptions options) {
    ChargeResult nearest = nearest(charges, results);
    boolean admitted = options.spends() && nearest.fits();
    List<Payment> payments =
        admitted && options.mode() == AcquireOptions.Mode.HOLD ? Payment.of(results) : List.of();
    // Indexed loops, here and in the stages: an iterator would cost a tenth of a local decision.
    for (int i = 0; i < payments.size(); i++) {
      permits.hold(payments.get(i));
    }
    return new Reservation(results, nearest, payments, adjustments);
  }

  private CompletableFuture<Reservation> conclude(
      List<Charge> charges, List<ChargeResult> results, AcquireOptions options, Waiter waiter) {
    Reservation reservation = reservation(charges, results, options);
    ChargeResult delayed = options.spends() && reservation.allowed() ? mostDelayed(results) : null;
    if (delayed == null) {
      return CompletableFuture.completedFuture(report(reservation, options));
    }
    return waits
        .await(delayed.charge(), delayed.delayMicros(), waiter)
        .thenApply(waited -> report(waited ? reservation : giveUp(reservation, delayed), options));
  }

  private Reservation giveUp(Reservation reservation, ChargeResult delayed) {
    var unused = reservation.cancel();
    // A node that is shutting down reports itself unavailable, so that the caller retries on
    // another.
    boolean stopping = waits.isClosed();
    return withoutPayments(
        ChargeResult.refusedUncounted(
            delayed.charge(),
            DecisionSource.LOCAL,
            stopping ? Decision.Outcome.STORE_UNAVAILABLE : Decision.Outcome.LIMITED,
            stopping ? Duration.ofSeconds(1) : Duration.ofNanos(delayed.delayMicros() * 1_000)));
  }

  private Reservation withoutPayments(ChargeResult only) {
    return new Reservation(List.of(only), only, List.of(), adjustments);
  }

  /**
   * An allowed request counts for each of its policies, and a refused one for those that refused.
   */
  private Reservation report(Reservation reservation, AcquireOptions options) {
    boolean allowed = reservation.allowed();
    if (allowed ? options.spends() : options.refusalIsFinal()) {
      List<ChargeResult> results = reservation.results();
      for (int i = 0; i < results.size(); i++) {
        ChargeResult result = results.get(i);
        if (!result.fits()) {
          listener.onDecision(result, false);
        } else if (allowed && result.charge().paid() == 0) {
          // A request that pays a policy in several steps is counted with the first.
          listener.onDecision(result, true);
          if (options.mode() == AcquireOptions.Mode.SPEND) {
            listener.onSettled(result);
          }
        }
      }
    }
    return reservation;
  }

  private static ChargeResult nearest(List<Charge> charges, List<ChargeResult> results) {
    ChargeResult nearest = null;
    for (int i = 0; i < results.size(); i++) {
      ChargeResult result = results.get(i);
      if (!result.charge().policy().isShadow()
          && (nearest == null || result.isNearerToRefusingThan(nearest))) {
        nearest = result;
      }
    }
    return nearest != null
        ? nearest
        : ChargeResult.allowedUncounted(charges.get(0), DecisionSource.LOCAL);
  }

  static @Nullable ChargeResult mostDelayed(List<ChargeResult> results) {
    ChargeResult slowest = null;
    for (int i = 0; i < results.size(); i++) {
      ChargeResult result = results.get(i);
      if (result.delayMicros() > (slowest == null ? 0 : slowest.delayMicros())
          && !result.charge().policy().isShadow()) {
        slowest = result;
      }
    }
    return slowest;
  }

  /** Tries again whenever the cost may fit, until the timeout. */
  @SuppressWarnings("FutureReturnValueIgnored") // Every attempt ends in the outcome, or in another.
  private final class Retries {
    private final List<Charge> charges;
    private final AcquireOptions options;
    private final Waiter waiter;
    private final CompletableFuture<Reservation> outcome;
    private final long startNanos = scheduler.nanoTime();

    Retries(
        List<Charge> charges,
        AcquireOptions options,
        Waiter waiter,
        CompletableFuture<Reservation> outcome) {
      this.charges = charges;
      this.options = options;
      this.waiter = waiter;
      this.outcome = outcome;
    }

    void attempt() {
      Limiter.this
          .attempt(charges, options.within(leftMicros()), waiter)
          .thenCompose(
              reservation -> pause(reservation).thenAccept(again -> next(reservation, again)))
          .exceptionally(
              failure -> {
                outcome.completeExceptionally(failure);
                return null;
              });
    }

    private void next(Reservation last, boolean again) {
      if (again) {
        attempt();
      } else {
        outcome.complete(last.allowed() ? last : report(last, options.tryingOnce()));
      }
    }

    /**
     * Completes with true when it is time for another attempt, and with false if there will be
     * none.
     */
    private CompletableFuture<Boolean> pause(Reservation last) {
      long left = leftMicros();
      long certain = last.nearest().certainWaitMicros();
      long pause = certain > 0 ? certain : Math.min(POLL_MICROS, left);
      // Waiting does not bring a leaky bucket's slot closer to the deadline.
      boolean cannotFitInTime =
          left <= 0
              || pause > left
              || last.nearest().delayMicros() > left
              || last.decision().retryAfter().equals(Decision.NEVER);
      return last.allowed() || cannotFitInTime
          ? CompletableFuture.completedFuture(false)
          : waits.await(last.nearest().charge(), pause, waiter);
    }

    private long leftMicros() {
      return options.timeoutMicros() - (scheduler.nanoTime() - startNanos) / 1_000;
    }
  }
}
