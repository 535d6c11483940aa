package dev.ratelimit.engine.outbound;

import dev.ratelimit.Decision;
import dev.ratelimit.OutboundRateLimitException;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.engine.outbound.OutboundListener.WaitOutcome;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.support.Scheduler;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Waits until an outbound call may be sent. It uses no thread, and runs one step at a time.
 *
 * <p>A call reserves its slot only a short lead time ahead. Until then it has spent nothing, holds
 * no permit, and notices any pause. The lead time keeps a round trip or a late timer from wasting a
 * slot. It grows as the call waits, so that the oldest call on any node reserves first.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every step ends in the outcome, or in another step.
final class SlotWait {

  private static final long SHORTEST_LEAD_MICROS = 40_000;
  private static final long LEAD_GROWTH_MICROS = 60_000;

  /** After a delay this short, the call does not check again for a pause. */
  private static final long RECENT_MICROS = 5_000;

  /** How often the oldest call asks for a concurrency permit. */
  private static final long POLL_MICROS = 10_000;

  /** Bounds how long a refund or the end of an outage goes unnoticed. */
  private static final long LONGEST_SLEEP_MICROS = 1_000_000;

  /** What a call has spent, and the earliest time at which it was due to be sent. */
  record Slot(Reservation reservation, long dueNanos) {}

  private final OutboundLimiter limiter;
  private final OutboundClient client;
  private final Charge charge;
  private final CallOrder.Place place;
  private final Waiter waiter;
  private final long budgetMicros;
  private final long startNanos;
  private final CompletableFuture<Slot> outcome = new CompletableFuture<>();

  /** Completing it frees the call's place in the wait queue. */
  private final CompletableFuture<Boolean> leftQueue = new CompletableFuture<>();

  /**
   * Null until the call enters the wait queue. Completes with true at the deadline, and with false
   * if the queue is full or the waiter cancels.
   */
  private volatile @Nullable CompletableFuture<Boolean> waitEnded;

  /** Ends the current sleep: with true to take the next step, or with false to give up. */
  private volatile CompletableFuture<Boolean> wakeUp = new CompletableFuture<>();

  private volatile @Nullable Reservation refusal;

  SlotWait(
      OutboundLimiter limiter,
      OutboundClient client,
      Charge charge,
      CallOrder.Place place,
      Waiter waiter,
      long budgetMicros) {
    this.limiter = limiter;
    this.client = client;
    this.charge = charge;
    this.place = place;
    this.waiter = waiter;
    this.budgetMicros = budgetMicros;
    this.startNanos = limiter.scheduler.nanoTime();
  }

  /** Completes when the slot is due, or fails with an {@link OutboundRateLimitException}. */
  CompletableFuture<Slot> start() {
    join();
    return outcome;
  }

  private void join() {
    CompletableFuture<Boolean> turn = limiter.order.join(place);
    if (turn == null) {
      ask();
    } else {
      await(turn, this::ask, this::giveUp);
    }
  }

  private void ask() {
    limiter.order.asking(place);
    long left = leftMicros();
    long lead =
        SHORTEST_LEAD_MICROS
            + LEAD_GROWTH_MICROS * (budgetMicros - left) / Math.max(1, budgetMicros);
    long askedNanos = limiter.scheduler.nanoTime();
    decide(
        charge,
        AcquireOptions.HOLD.within(Math.min(lead, left)),
        reservation -> {
          if (reservation.allowed()) {
            limiter.order.leave(place, true);
            awaitSlot(new Slot(reservation, askedNanos + reservation.delayMicros() * 1_000));
          } else {
            awaitTurn(reservation);
          }
        });
  }

  private void awaitTurn(Reservation refused) {
    refusal = refused;
    long left = leftMicros();
    long certain = refused.nearest().certainWaitMicros();
    if (left == 0 || certain > left) {
      fail(WaitOutcome.TIMEOUT);
      return;
    }
    CompletableFuture<Boolean> turn = limiter.order.refused(place);
    long sleep = certain > 0 ? Math.min(certain, LONGEST_SLEEP_MICROS) : POLL_MICROS;
    await(turn != null ? turn : timer(sleep), this::ask, this::giveUp);
  }

  private void awaitSlot(Slot slot) {
    refusal = null;
    long delay = slot.reservation.delayMicros();
    if (delay == 0) {
      succeed(slot);
    } else {
      await(
          timer(delay),
          delay <= RECENT_MICROS ? () -> succeed(slot) : () -> succeedUnlessPaused(slot),
          () -> {
            slot.reservation.cancel();
            giveUp();
          });
    }
  }

  /** A cost of zero fits every limit, so only a pause refuses it. */
  private void succeedUnlessPaused(Slot slot) {
    decide(
        charge.costing(0, 0),
        AcquireOptions.PEEK,
        peek -> {
          if (peek.allowed()) {
            succeed(slot);
          } else {
            slot.reservation.cancel().thenRun(this::join);
          }
        });
  }

  private void decide(Charge asked, AcquireOptions options, Consumer<Reservation> next) {
    limiter
        .engine
        .reserve(List.of(asked), options)
        .thenAccept(next)
        .exceptionally(
            failure -> {
              leave();
              outcome.completeExceptionally(failure);
              return null;
            });
  }

  /** The call keeps one place in the wait queue throughout, so that no later call can take it. */
  private void await(CompletableFuture<Boolean> next, Runnable onWakeUp, Runnable onEnd) {
    wakeUp = next;
    CompletableFuture<Boolean> end = waitEnded;
    if (end == null) {
      end = limiter.waits.await(charge, leftMicros(), waiter, leftQueue);
      waitEnded = end;
      end.thenRun(() -> wakeUp.complete(false));
    }
    if (end.isDone()) {
      next.complete(false);
    }
    next.thenAccept(woken -> (woken ? onWakeUp : onEnd).run());
  }

  private CompletableFuture<Boolean> timer(long micros) {
    CompletableFuture<Boolean> due = new CompletableFuture<>();
    Scheduler.Timer timer = limiter.scheduler.schedule(() -> due.complete(true), micros);
    due.thenRun(timer::cancel);
    return due;
  }

  private void succeed(Slot slot) {
    if (waiter.isCancelled()) {
      slot.reservation.cancel();
      giveUp();
    } else {
      finish(WaitOutcome.SENT);
      outcome.complete(slot);
    }
  }

  private void giveUp() {
    if (waiter.isCancelled() || limiter.waits.isClosed()) {
      fail(WaitOutcome.CANCELLED);
    } else {
      fail(leftQueue.isDone() ? WaitOutcome.TIMEOUT : WaitOutcome.QUEUE_FULL);
    }
  }

  private void fail(WaitOutcome how) {
    finish(how);
    Reservation last = refusal;
    Duration retryAfter =
        Duration.of(last == null ? 0 : last.nearest().certainWaitMicros(), ChronoUnit.MICROS);
    outcome.completeExceptionally(
        new OutboundRateLimitException(client.name(), reason(how, last), retryAfter));
  }

  private String reason(WaitOutcome how, @Nullable Reservation last) {
    if (how == WaitOutcome.CANCELLED) {
      return waiter.isCancelled() ? "its wait was cancelled." : "the application is stopping.";
    } else if (how == WaitOutcome.QUEUE_FULL) {
      return "too many calls are waiting on this node. See ratelimit.max-waiting.";
    }
    Decision.Outcome refused = last == null ? Decision.Outcome.LIMITED : last.decision().outcome();
    String maxWait = " max-wait (" + client.maxWait().toMillis() + " ms).";
    return switch (refused) {
      case BLOCKED -> "its limit is 'blocked'.";
      case BANNED -> "the provider has asked for a pause that is longer than" + maxWait;
      case STORE_UNAVAILABLE -> "too many decisions were waiting for Redis throughout" + maxWait;
      default -> "its limits do not allow it within" + maxWait;
    };
  }

  private void finish(WaitOutcome how) {
    leave();
    limiter.listener.clientWaited(client.name(), how, limiter.scheduler.nanoTime() - startNanos);
  }

  private void leave() {
    limiter.order.leave(place, false);
    leftQueue.complete(true);
  }

  private long leftMicros() {
    return Math.max(0, budgetMicros - (limiter.scheduler.nanoTime() - startNanos) / 1_000);
  }
}
