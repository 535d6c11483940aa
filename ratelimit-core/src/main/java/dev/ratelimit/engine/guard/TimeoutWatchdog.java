package dev.ratelimit.engine.guard;

import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Scheduler;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;

/**
 * Fails the calls that a store has not answered in time. One timer serves them all.
 *
 * <p>It distinguishes an unresponsive store from a stalled JVM. A late timer or a delayed I/O
 * thread means that this JVM has stalled, for garbage collection or lack of CPU, and every timeout
 * then starts again. Without this, a burst on a cold node would trigger the fallback although Redis
 * is healthy.
 */
final class TimeoutWatchdog {

  static final Duration MAX_EXTENSION = Duration.ofSeconds(2);
  private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

  private record Call(
      CompletableFuture<?> answer,
      CompletableFuture<?> sent,
      long startNanos,
      long timeoutNanos,
      long maxExtensionNanos) {}

  private final Scheduler scheduler;
  private final LongSupplier storeLagNanos;
  private final long tickNanos;

  /** Bounded by the store's own queues, since answered calls leave at the next tick. */
  private final Queue<Call> calls = new ConcurrentLinkedQueue<>();

  private final AtomicBoolean ticking = new AtomicBoolean();
  private volatile boolean closed;
  private long lastStallNanos;

  TimeoutWatchdog(Scheduler scheduler, Duration usualTimeout, LongSupplier storeLagNanos) {
    this.scheduler = scheduler;
    this.storeLagNanos = storeLagNanos;
    this.tickNanos = Math.max(1_000_000, Math.min(STALL_NANOS, usualTimeout.toNanos() / 10));
    this.lastStallNanos = scheduler.nanoTime();
  }

  /**
   * Fails the answer if it is late.
   *
   * @param sent the store's own future. If it is the answer, a timeout withdraws an unsent call.
   */
  void watch(
      CompletableFuture<?> answer,
      CompletableFuture<?> sent,
      long startNanos,
      Duration timeout,
      Duration maxExtension) {
    calls.add(new Call(answer, sent, startNanos, timeout.toNanos(), maxExtension.toNanos()));
    if (closed) {
      close();
    } else if (!ticking.get() && !ticking.getAndSet(true)) {
      scheduleTick(tickNanos);
    }
  }

  /** Fails every call, since no timer will. */
  void close() {
    closed = true;
    for (Call call; (call = calls.poll()) != null; ) {
      call.answer.completeExceptionally(
          new StoreException(StoreException.Reason.CONNECTION, "the limiter has stopped", null));
    }
  }

  private void scheduleTick(long delayNanos) {
    long dueNanos = scheduler.nanoTime() + delayNanos;
    scheduler.schedule(() -> tick(dueNanos), (delayNanos + 999) / 1_000);
  }

  private void tick(long dueNanos) {
    long nextNanos = tickNanos;
    try {
      nextNanos = failOverdueCalls(dueNanos);
    } finally {
      ticking.set(false);
      if (!calls.isEmpty() && !ticking.getAndSet(true)) {
        scheduleTick(nextNanos);
      }
    }
  }

  /** Returns the time until the next tick. */
  private long failOverdueCalls(long dueNanos) {
    long now = scheduler.nanoTime();
    calls.removeIf(call -> call.answer.isDone());
    Call oldest = calls.peek();
    boolean slow = oldest != null && now - oldest.startNanos >= tickNanos;
    // Schedulers favour threads that sleep, so the timer can be on time while other threads starve.
    if (now - dueNanos > STALL_NANOS || (slow && storeLagNanos.getAsLong() > STALL_NANOS)) {
      lastStallNanos = now;
    }
    long nextNanos = tickNanos;
    for (Call call : calls) {
      long extension =
          Math.max(0, Math.min(lastStallNanos - call.startNanos, call.maxExtensionNanos));
      long left = call.timeoutNanos + extension - (now - call.startNanos);
      if (left > 0) {
        nextNanos = Math.min(nextNanos, Math.max(left, 1_000_000));
      } else {
        call.answer.completeExceptionally(
            StoreException.timeout(
                "no answer in " + call.timeoutNanos / 1_000_000 + " ms", call.sent));
      }
    }
    return nextNanos;
  }
}
