package dev.ratelimit.store.memory;

import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Quotient;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.store.CheckResult;

/** The sliding window counter, as in {@code sliding-counter.lua}. */
final class SlidingCounterState extends CounterState<SlidingCounter> {

  private record Counts(long endMicros, long current, long previous) {}

  private Counts stored = new Counts(0, 0, 0);

  @Override
  long waitMicros(SlidingCounter limit, long cost, long token, long now) {
    Counts counts = at(limit, now);
    if (estimate(counts, limit, now) + cost <= limit.capacity()) {
      return 0;
    }
    long period = limit.periodMicros();
    long left = counts.endMicros - now;
    long room = limit.capacity() - cost;
    return room >= counts.current
        ? left - Quotient.of(room - counts.current, period, 0, counts.previous).whole()
        : left + period - Quotient.of(room, period, 0, counts.current).whole();
  }

  @Override
  void spend(SlidingCounter limit, long cost, long token, long now) {
    Counts counts = at(limit, now);
    stored =
        new Counts(
            counts.endMicros, Math.min(counts.current + cost, Limit.MAX_USED), counts.previous);
  }

  @Override
  void refund(SlidingCounter limit, long cost, long windowEnd, long now) {
    Counts counts = at(limit, now);
    if (windowEnd == counts.endMicros && counts.current > 0) {
      stored = new Counts(counts.endMicros, Math.max(0, counts.current - cost), counts.previous);
    } else if (windowEnd == counts.endMicros - limit.periodMicros() && counts.previous > 0) {
      stored = new Counts(counts.endMicros, counts.current, Math.max(0, counts.previous - cost));
    }
  }

  @Override
  CheckResult result(SlidingCounter limit, long waitMicros, long token, long now) {
    Counts counts = at(limit, now);
    long left = counts.endMicros - now;
    long reset = counts.current > 0 ? left + limit.periodMicros() : counts.previous > 0 ? left : 0;
    return new CheckResult(
        waitMicros, limit.capacity() - estimate(counts, limit, now), reset, counts.endMicros);
  }

  @Override
  long lifeMicros(SlidingCounter limit, long now) {
    return Math.max(0, stored.endMicros + limit.periodMicros() - now);
  }

  @Override
  long inUse(SlidingCounter limit, long now) {
    return estimate(at(limit, now), limit, now);
  }

  /**
   * A result does not separate the two windows. Usage is assumed to be evenly spread, unless the
   * limit is exhausted.
   */
  @Override
  void copyFrom(SlidingCounter limit, CheckResult result, long now) {
    long period = limit.periodMicros();
    long used = limit.capacity() - result.remaining();
    boolean anyCurrent = result.resetMicros() > period;
    long left = Math.max(1, result.resetMicros() - (anyCurrent ? period : 0));
    long carried =
        !anyCurrent
            ? used
            : result.remaining() == 0
                ? 0
                : Quotient.of(used, Math.min(left, period), 0, period).whole();
    long previous =
        (long)
            Math.min((double) Limit.MAX_USED, (double) carried * (double) period / (double) left);
    stored = new Counts((now + left + period / 2) / period * period, used - carried, previous);
  }

  @Override
  int extraBytes() {
    return 40;
  }

  private Counts at(SlidingCounter limit, long now) {
    long period = limit.periodMicros();
    if (now < stored.endMicros) {
      return stored;
    }
    return new Counts(
        now - now % period + period, 0, now < stored.endMicros + period ? stored.current : 0);
  }

  private static long estimate(Counts counts, SlidingCounter limit, long now) {
    long overlap = Math.min(counts.endMicros - now, limit.periodMicros());
    return counts.current
        + Quotient.of(counts.previous, overlap, 0, limit.periodMicros()).roundedUp();
  }
}
