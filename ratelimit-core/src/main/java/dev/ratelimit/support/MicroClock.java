package dev.ratelimit.support;

import java.time.Instant;

/** Wall time, which can step back. */
@FunctionalInterface
public interface MicroClock {

  MicroClock SYSTEM =
      () -> {
        Instant now = Instant.now();
        return now.getEpochSecond() * 1_000_000 + now.getNano() / 1_000;
      };

  /** State timed by an application's clock outlives its use by this much, as clocks disagree. */
  long SKEW_MICROS = 60_000_000;

  /** Returns microseconds since the epoch. */
  long nowMicros();
}
