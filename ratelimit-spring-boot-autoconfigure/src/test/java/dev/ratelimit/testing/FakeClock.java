package dev.ratelimit.testing;

import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when told to. It starts at a whole hour, in the past. */
public final class FakeClock implements MicroClock {

  private final AtomicLong micros = new AtomicLong();

  public FakeClock() {
    set(Instant.parse("2026-03-02T12:00:00Z"));
  }

  @Override
  public long nowMicros() {
    return micros.get();
  }

  public void set(Instant time) {
    micros.set(ChronoUnit.MICROS.between(Instant.EPOCH, time));
  }

  public void advance(Duration time) {
    advanceMicros(time.toNanos() / 1_000);
  }

  public void advanceMicros(long step) {
    micros.addAndGet(step);
  }
}
