package dev.ratelimit.store.redis.batch;

import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.redis.connection.MinRttTracker;
import dev.ratelimit.store.redis.connection.MonotonicClock;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ObjLongConsumer;

/**
 * Gathers requests into script calls. A lone request is sent at once, and those that arrive while a
 * call is in flight share the next, which the reply's callback sends.
 *
 * <p>If Redis is far away, waiting for that reply would double a request's wait. Then the next call
 * leaves after a small part of the round trip, with several in flight.
 */
public final class Batcher {
  public static final int MAX_WAITING = 50_000;

  private static final long STEADY_REPLY_MICROS = 50_000;
  private static final int CALLS_PER_ROUND_TRIP = 8;
  private static final int MAX_IN_FLIGHT = 2 * CALLS_PER_ROUND_TRIP;

  private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicInteger waitingCount = new AtomicInteger();
  private final AtomicInteger inFlight = new AtomicInteger();

  /** Held while a call is put together and sent, which keeps requests in order. */
  private final AtomicBoolean sending = new AtomicBoolean();

  private final AtomicBoolean timerSet = new AtomicBoolean();
  private final ObjLongConsumer<Batch> sender;
  private final ScheduledExecutorService timer;
  private volatile long lastSentMicros;
  private volatile long answeredMicros = MonotonicClock.nowMicros() - STEADY_REPLY_MICROS;

  /** When the present run of full calls began. */
  private volatile long caughtUpMicros = MonotonicClock.nowMicros();

  private volatile boolean behind;

  private final MinRttTracker roundTrip = new MinRttTracker();

  /**
   * The sender gets each batch and the current time. It must not throw, and must call {@link
   * #ended} when the call completes.
   */
  Batcher(ObjLongConsumer<Batch> sender, ScheduledExecutorService timer) {
    this.sender = sender;
    this.timer = timer;
  }

  public static StoreException overload() {
    return new StoreException(
        StoreException.Reason.OVERLOAD, MAX_WAITING + " requests are waiting", null);
  }

  void submit(Request request) {
    if (waitingCount.incrementAndGet() > MAX_WAITING) {
      waitingCount.decrementAndGet();
      request.answer().completeExceptionally(overload());
      return;
    }
    waiting.add(request);
    sendWaiting();
  }

  /** Ends a call. Only a reply updates the round-trip time, because a failure can be instant. */
  void ended(long sentMicros, boolean answered) {
    if (answered) {
      answeredMicros = MonotonicClock.nowMicros();
      roundTrip.add(sentMicros, answeredMicros);
    }
    inFlight.decrementAndGet();
    sendWaiting();
  }

  /**
   * Returns for how long this node has been holding requests up: by sending one call, or by having
   * more than it can send although Redis keeps answering.
   */
  long lagMicros() {
    long now = MonotonicClock.nowMicros();
    if (behind && now - answeredMicros < STEADY_REPLY_MICROS) {
      return now - caughtUpMicros;
    }
    return sending.get() ? now - lastSentMicros : 0;
  }

  /**
   * Sends the waiting requests. If another thread is sending, this one returns, because that thread
   * checks the queue again afterwards.
   */
  private void sendWaiting() {
    while (maySendNow() && !waiting.isEmpty() && sending.compareAndSet(false, true)) {
      try {
        if (maySendNow()) {
          long now = MonotonicClock.nowMicros();
          lastSentMicros = now;
          Batch batch = drain();
          caughtUpMicros = behind ? caughtUpMicros : now;
          behind = batch.isFull();
          if (!batch.isEmpty()) {
            inFlight.incrementAndGet();
            sender.accept(batch, now);
          }
        }
      } finally {
        sending.set(false);
      }
    }
  }

  /**
   * Returns whether a call may be sent now. If it is merely too early, this also sets a timer for
   * the waiting requests.
   */
  private boolean maySendNow() {
    int calls = inFlight.get();

    if (calls == 0 || calls >= MAX_IN_FLIGHT || !roundTrip.isFar()) {
      return calls == 0;
    }
    long early =
        lastSentMicros + roundTrip.micros() / CALLS_PER_ROUND_TRIP - MonotonicClock.nowMicros();
    if (early > 0 && !waiting.isEmpty() && !timerSet.getAndSet(true)) {
      var unused = timer.schedule(this::onTimer, early, TimeUnit.MICROSECONDS);
    }
    return early <= 0;
  }

  private void onTimer() {
    timerSet.set(false);
    sendWaiting();
  }

  private Batch drain() {
    Batch batch = new Batch();
    int taken = 0;
    Request request;
    while (!batch.isFull() && (request = waiting.poll()) != null) {
      taken++;
      // Skip requests that have timed out. After a stall, they would fill the calls and delay live
      // requests.
      if (!request.dropIfAbandoned()) {
        batch.add(request);
      }
    }
    waitingCount.addAndGet(-taken);
    return batch;
  }
}
