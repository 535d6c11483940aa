package dev.ratelimit.lookup;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps a warning that any request can cause to one a minute. */
public final class RareWarning {
  private static final long NANOS_BETWEEN = TimeUnit.MINUTES.toNanos(1);

  private final AtomicLong nextNanos = new AtomicLong(System.nanoTime());

  /** Returns whether the caller is the one to log it now. */
  public boolean claim() {
    long due = nextNanos.get();
    long now = System.nanoTime();
    return now - due >= 0 && nextNanos.compareAndSet(due, now + NANOS_BETWEEN);
  }
}
