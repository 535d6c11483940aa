package dev.ratelimit.lookup;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Limits a warning that any request can cause to one log line a minute. */
public final class RareWarning {
  private static final long NANOS_BETWEEN = TimeUnit.MINUTES.toNanos(1);

  private final AtomicLong nextNanos = new AtomicLong(System.nanoTime());

  /** Returns whether the warning should be logged now. */
  public boolean claim() {
    long due = nextNanos.get();
    long now = System.nanoTime();
    return now - due >= 0 && nextNanos.compareAndSet(due, now + NANOS_BETWEEN);
  }
}
