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

  /**
   * State that is timed by the application's clock is kept this much longer, to allow for clock
   * skew between nodes.
   */
  long SKEW_MICROS = 60_000_000;

  /** Returns microseconds since the epoch. */
  long nowMicros();
}
