package dev.ratelimit.store.memory;

import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Window;
import dev.ratelimit.store.CheckResult;

/** The fixed window and the calendar quota: the twin of {@code window.lua}. */
final class WindowState extends CounterState<Window> {

  private long endMicros;
  private long used;

  /** The end by the clock that opened the window, which for a copy is Redis's. */
  private long receipt;

  @Override
  long waitMicros(Window limit, long cost, long token, long now) {
    return now < endMicros && used + cost > limit.capacity() ? endMicros - now : 0;
  }

  @Override
  void spend(Window limit, long cost, long token, long now) {
    if (now >= endMicros) {
      endMicros = limit.endAfter(now);
      receipt = endMicros;
      used = 0;
    }
    used = Math.min(used + cost, Limit.MAX_USED);
  }

  @Override
  void refund(Window limit, long cost, long windowEnd, long now) {
    if (now < endMicros && windowEnd == receipt) {
      used = Math.max(0, used - cost);
    }
  }

  @Override
  CheckResult result(Window limit, long waitMicros, long token, long now) {
    return now < endMicros && used > 0
        ? new CheckResult(
            waitMicros, Math.max(0, limit.capacity() - used), endMicros - now, receipt)
        : new CheckResult(waitMicros, limit.capacity(), 0, 0);
  }

  @Override
  long lifeMicros(Window limit, long now) {
    return Math.max(0, endMicros - now);
  }

  @Override
  long inUse(Window limit, long now) {
    return now < endMicros ? used : 0;
  }

  @Override
  void copyFrom(Window limit, CheckResult result, long now) {
    // A result does not show use beyond the capacity.
    boolean mayBeMore = result.remaining() == 0 && result.receipt() == receipt;
    used = Math.max(limit.capacity() - result.remaining(), mayBeMore ? used : 0);
    endMicros = now + result.resetMicros();
    receipt = result.receipt();
  }
}
