package dev.ratelimit.store.memory;

import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.CheckResult;

/** The fixed window, as in {@code window.lua}. */
final class WindowState extends CounterState<FixedWindow> {

  private long endMicros;
  private long used;

  /** The end by the clock that opened the window, which for a copy is Redis's. */
  private long receipt;

  @Override
  long waitMicros(FixedWindow limit, long cost, long token, long now) {
    return now < endMicros && used + cost > limit.capacity() ? endMicros - now : 0;
  }

  @Override
  void spend(FixedWindow limit, long cost, long token, long now) {
    if (now >= endMicros) {
      endMicros = limit.endAfter(now);
      receipt = endMicros;
      used = 0;
    }
    used = Math.min(used + cost, Limit.MAX_USED);
  }

  @Override
  void refund(FixedWindow limit, long cost, long windowEnd, long now) {
    if (now < endMicros && windowEnd == receipt) {
      used = Math.max(0, used - cost);
    }
  }

  @Override
  CheckResult result(FixedWindow limit, long waitMicros, long token, long now) {
    return now < endMicros && used > 0
        ? new CheckResult(waitMicros, limit.capacity() - used, endMicros - now, receipt)
        : new CheckResult(waitMicros, limit.capacity(), 0, 0);
  }

  @Override
  long lifeMicros(FixedWindow limit, long now) {
    return Math.max(0, endMicros - now);
  }

  @Override
  long inUse(FixedWindow limit, long now) {
    return now < endMicros ? used : 0;
  }

  @Override
  void copyFrom(FixedWindow limit, CheckResult result, long now) {
    used = result.used(limit);
    endMicros = now + result.resetMicros();
    receipt = result.receipt();
  }
}
