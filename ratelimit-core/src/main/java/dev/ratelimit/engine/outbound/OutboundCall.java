package dev.ratelimit.engine.outbound;

import dev.ratelimit.OutboundRateLimitException;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.engine.outbound.OutboundListener.PauseCause;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Scheduler;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One request to a provider, with its retries. For each attempt an adapter calls {@link #admit},
 * {@link #sending}, {@link #answered} and {@link #release}. No method blocks, and the futures may
 * complete on Redis's I/O thread or the timer's.
 */
public final class OutboundCall {

  private static final int TOO_MANY_REQUESTS = 429;

  /** A call that is this far behind its slot has used much of the margin. */
  private static final long LATE_NANOS = 25_000_000;

  /**
   * A slower response mostly reflects the provider's processing time, so it does not show when the
   * call arrived.
   */
  private static final long LONGEST_ARRIVAL_NANOS = 2_000_000_000;

  private static final int FIRST_ERROR_STATUS = 400;

  /** A response whose body nobody has begun to read by then is taken to be dropped. */
  private static final long UNREAD_BODY_MICROS = 20_000_000;

  private final OutboundLimiter limiter;
  private final OutboundClient client;
  private final Charge charge;
  private final ClientKey key;
  private final CallOrder.Place place;

  private volatile long waitedNanos;
  private volatile int attempts;
  private volatile Scheduler.@Nullable Timer unreadBodyTimer;

  private SlotWait.@Nullable Slot slot;
  private boolean sent;
  private boolean mayArriveLate;
  private long sentNanos;

  OutboundCall(OutboundLimiter limiter, OutboundClient client, Charge charge, long number) {
    this.limiter = limiter;
    this.client = client;
    this.charge = charge;
    this.key = new ClientKey(client.name(), charge.limitKey());
    this.place = new CallOrder.Place(key, number);
  }

  /**
   * Completes when the request may be sent, or fails with an {@link OutboundRateLimitException}. A
   * retry keeps the request's place in the order, and has what is left of {@code max-wait}.
   */
  public CompletableFuture<Void> admit(Waiter waiter) {
    long startNanos = limiter.scheduler.nanoTime();
    return new SlotWait(limiter, client, charge, place, waiter, leftNanos() / 1_000)
        .start()
        .thenAccept(
            admitted -> {
              synchronized (this) {
                waitedNanos += limiter.scheduler.nanoTime() - startNanos;
                slot = admitted;
                sent = false;
              }
              if (waiter.isCancelled()) {
                var unused = release();
              }
            });
  }

  /** Notes that the request is leaving. From now on it stays charged. */
  public synchronized void sending() {
    sent = true;
    sentNanos = limiter.scheduler.nanoTime();
    mayArriveLate =
        limiter.responsesFor(key).isIdle(sentNanos)
            || (slot != null && sentNanos - slot.dueNanos() > LATE_NANOS);
    if (attempts++ > 0) {
      limiter.listener.clientRetried(client.name());
    }
  }

  /**
   * Processes the response. The future completes once any pause is stored, and never fails.
   *
   * @return whether to retry the request, provided that its body can be sent again
   */
  public CompletableFuture<Boolean> answered(int status, ProviderHeaders headers) {
    boolean refused = status == TOO_MANY_REQUESTS;
    RecentResponses responses = limiter.responsesFor(key);
    noteResponse(responses, refused);
    Pause asked =
        headers.pause(status, Instant.EPOCH.plus(limiter.clock.nowMicros(), ChronoUnit.MICROS));
    if (asked == null && !refused) {
      return CompletableFuture.completedFuture(false);
    }
    Pause pause =
        (asked != null ? asked : new Pause(PauseCause.BACKOFF, responses.backoff()))
            .atMost(client.maxPause());
    limiter.listener.clientPaused(client.name(), pause.cause(), pause.time());
    boolean again =
        refused && attempts <= client.maxRetries() && pause.time().toNanos() < leftNanos();
    return pause.store(charge, limiter.stores).handle((stored, failure) -> again);
  }

  /**
   * Notes that the response goes to the application, which may drop it without closing it. So a
   * concurrency permit is kept only for a successful response with a body, and only if {@link
   * #readingBody} follows in time.
   *
   * @return whether the attempt still holds a permit, for the adapter to {@link #release}
   */
  public boolean holdPermitForBody(int status, boolean emptyBody) {
    if (!charge.allowance().limitsConcurrency()) {
      return false;
    }
    if (status >= FIRST_ERROR_STATUS || emptyBody) {
      var unused = release();
      return false;
    }
    unreadBodyTimer =
        limiter.scheduler.schedule(
            () -> {
              var unused = release();
            },
            UNREAD_BODY_MICROS);
    return true;
  }

  /** Notes that the body is being read. The permit is then held until {@link #release}. */
  public void readingBody() {
    cancelUnreadBodyTimer();
  }

  /** Ends the attempt, if there is one. One that was never sent gets back all that it spent. */
  public CompletableFuture<Void> release() {
    cancelUnreadBodyTimer();
    Reservation reservation;
    boolean used;
    synchronized (this) {
      if (slot == null) {
        return Futures.DONE;
      }
      reservation = slot.reservation();
      used = sent;
      slot = null;
    }
    return used ? reservation.release() : reservation.cancel();
  }

  private void cancelUnreadBodyTimer() {
    Scheduler.Timer timer = unreadBodyTimer;
    if (timer != null) {
      unreadBodyTimer = null;
      timer.cancel();
    }
  }

  private void noteResponse(RecentResponses responses, boolean refused) {
    long now = limiter.scheduler.nanoTime();
    SlotWait.Slot late;
    synchronized (this) {
      responses.add(refused, sentNanos, now);
      late = mayArriveLate ? slot : null;
    }
    if (late != null
        && now - late.dueNanos() > LATE_NANOS
        && now - late.dueNanos() <= LONGEST_ARRIVAL_NANOS) {
      countAsOfNow(late.reservation().nearest());
    }
  }

  /**
   * A call that left late, or had to open a connection, may have reached the provider only just
   * now. Moving its entry in each sliding log holds back the one call that would overfill a window.
   */
  private void countAsOfNow(ChargeResult spent) {
    for (int i = 0; i < spent.limitCount(); i++) {
      Counter counter = charge.allowance().counters().get(i);
      if (counter.limit() instanceof SlidingLog) {
        long receipt = spent.checks().get(i).receipt();
        var unused =
            adjust(spent, counter, 1, 0).thenCompose(added -> adjust(spent, counter, -1, receipt));
      }
    }
  }

  private CompletableFuture<Boolean> adjust(
      ChargeResult spent, Counter counter, long cost, long receipt) {
    return limiter.stores.send(
        List.of(new Check(counter, charge.limitKey(), Check.Action.ADJUST, cost, receipt)),
        spent.source());
  }

  private long leftNanos() {
    return Math.max(0, client.maxWait().toNanos() - waitedNanos);
  }
}
