package dev.ratelimit.test;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The limiter's time in a test. It stands still until the test moves it, and is safe to use from
 * any thread. The application's own clocks are not affected.
 */
public final class RateLimitClock {

  /** Midnight UTC on a Monday that is the first of a month, so every calendar quota starts here. */
  public static final Instant START = Instant.parse("2024-01-01T00:00:00Z");

  private final AtomicReference<Instant> now = new AtomicReference<>(START);

  RateLimitClock() {}

  /** Returns the time that the limiter sees. */
  public Instant instant() {
    return requireNonNull(now.get());
  }

  /**
   * Lets time pass.
   *
   * @throws IllegalArgumentException if the time is negative
   */
  public void advance(Duration time) {
    if (time.isNegative()) {
      throw new IllegalArgumentException("The clock only moves forward, but was given " + time);
    }
    now.updateAndGet(before -> before.plus(time));
  }

  /**
   * Lets time pass until an instant, such as the end of a month.
   *
   * @throws IllegalArgumentException if that instant has passed
   */
  public void advanceTo(Instant later) {
    advance(Duration.between(instant(), later));
  }

  void reset() {
    now.set(START);
  }
}
