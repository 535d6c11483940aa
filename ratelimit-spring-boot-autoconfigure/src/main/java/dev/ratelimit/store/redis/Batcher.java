package dev.ratelimit.store.redis;

import dev.ratelimit.store.StoreException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Keeps one script call in flight. Requests that arrive meanwhile share the next call, which the
 * reply's callback sends. So there is no timer and no dispatcher thread, and a lone request is sent
 * at once.
 */
final class Batcher {

  private static final int MAX_WAITING = 50_000;

  private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicInteger waitingCount = new AtomicInteger();
  private final AtomicBoolean inFlight = new AtomicBoolean();
  private final Consumer<Batch> sender;

  /** The sender must not throw, and must call {@link #sendNext} once each call has ended. */
  Batcher(Consumer<Batch> sender) {
    this.sender = sender;
  }

  void submit(Request request) {
    if (waitingCount.incrementAndGet() > MAX_WAITING) {
      waitingCount.decrementAndGet();
      request
          .answer()
          .completeExceptionally(
              new StoreException(
                  StoreException.Reason.OVERLOAD, MAX_WAITING + " requests are waiting", null));
      return;
    }
    waiting.add(request);
    if (!inFlight.get() && inFlight.compareAndSet(false, true)) {
      sendNext();
    }
  }

  void sendNext() {
    do {
      Batch batch = drain();
      if (!batch.isEmpty()) {
        sender.accept(batch);
        return;
      }
      inFlight.set(false);
      // A request may have arrived after the drain and seen the flag still set.
    } while (!waiting.isEmpty() && inFlight.compareAndSet(false, true));
  }

  private Batch drain() {
    Batch batch = new Batch();
    int taken = 0;
    Request request;
    while (!batch.isFull() && (request = waiting.poll()) != null) {
      taken++;
      // One that timed out was decided by the failure policy, and must not be charged now.
      if (!request.answer().isDone()) {
        batch.add(request);
      }
    }
    waitingCount.addAndGet(-taken);
    return batch;
  }
}
