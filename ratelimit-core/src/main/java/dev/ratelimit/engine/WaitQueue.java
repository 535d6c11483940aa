package dev.ratelimit.engine;

import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Scheduler;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The callers that wait on this node, each with a timer. Their number is bounded. */
public final class WaitQueue {

  private record Owner(Policy policy, LimitKey limitKey) {}

  private final Scheduler scheduler;
  private final int places;
  private final Set<CompletableFuture<Boolean>> waits = new HashSet<>();
  private final Map<Owner, Integer> placesHeld = new HashMap<>();
  private boolean closed;

  public WaitQueue(int places, Scheduler scheduler) {
    this.places = places;
    this.scheduler = scheduler;
  }

  public synchronized int size() {
    return waits.size();
  }

  public synchronized boolean isClosed() {
    return closed;
  }

  /** Refuses all that wait, and all that come later. */
  public void close() {
    List<CompletableFuture<Boolean>> all;
    synchronized (this) {
      closed = true;
      all = List.copyOf(waits);
    }
    all.forEach(wait -> wait.complete(false));
  }

  /**
   * Completes with true after the given time. Completes with false as soon as the queue is full or
   * the waiter cancels.
   */
  CompletableFuture<Boolean> await(Charge charge, long micros, Waiter waiter) {
    return await(charge, micros, waiter, new CompletableFuture<>());
  }

  /** The same, for a caller that may end the wait early by completing {@code wait}. */
  public CompletableFuture<Boolean> await(
      Charge charge, long micros, Waiter waiter, CompletableFuture<Boolean> wait) {
    Owner owner = new Owner(charge.policy(), charge.limitKey());
    if (!enter(owner, wait)) {
      return CompletableFuture.completedFuture(false);
    }
    Scheduler.Timer timer = scheduler.schedule(() -> wait.complete(true), micros);
    CompletableFuture<Boolean> ended =
        wait.whenComplete(
            (waited, failure) -> {
              timer.cancel();
              leave(owner, wait);
            });
    waiter.begin(wait);
    return ended;
  }

  /** One key can fill at most half of the places that the others leave. */
  private synchronized boolean enter(Owner owner, CompletableFuture<Boolean> wait) {
    if (closed || placesHeld.getOrDefault(owner, 0) >= places - waits.size()) {
      return false;
    }
    waits.add(wait);
    placesHeld.merge(owner, 1, Integer::sum);
    return true;
  }

  @SuppressWarnings("CollectionUndefinedEquality") // Futures are equal by identity.
  private synchronized void leave(Owner owner, CompletableFuture<Boolean> wait) {
    waits.remove(wait);
    placesHeld.computeIfPresent(owner, (unused, held) -> held == 1 ? null : held - 1);
  }
}
