package dev.ratelimit.server.http;

import dev.ratelimit.engine.Waiter;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Ends a wait for a leaky bucket's slot with a refusal. Otherwise the proxy would time out first,
 * and might let the request pass.
 */
final class BoundedWaiter extends Waiter {

  private final ScheduledExecutorService timer;
  private final long deadlineNanos;

  BoundedWaiter(ScheduledExecutorService timer, Duration maxWait) {
    this.timer = timer;
    this.deadlineNanos = System.nanoTime() + maxWait.toNanos();
  }

  @Override
  protected void onWait() {
    var unused =
        timer.schedule(this::cancel, deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
  }
}
