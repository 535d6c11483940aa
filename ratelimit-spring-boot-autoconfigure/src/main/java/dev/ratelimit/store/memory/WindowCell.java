package dev.ratelimit.store.memory;

import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Verdict;
import dev.ratelimit.store.Window;

/** The fixed window and the calendar quota: the twin of {@code window.lua}. */
final class WindowCell extends Cell<Window> {

  private long endMicros;
  private long used;

  @Override
  long waitMicros(Window limit, long cost, long token, long now) {
    return now < endMicros && used + cost > limit.capacity() ? endMicros - now : 0;
  }

  @Override
  void spend(Window limit, long cost, long token, long now) {
    if (now >= endMicros) {
      endMicros = limit.endAfter(now);
      used = 0;
    }
    used = Math.min(used + cost, Limit.MAX_USED);
  }

  @Override
  void refund(Window limit, long cost, long windowEnd, long now) {
    if (now < endMicros && windowEnd == endMicros) {
      used = Math.max(0, used - cost);
    }
  }

  @Override
  Verdict verdict(Window limit, long waitMicros, long token, long now) {
    return now < endMicros && used > 0
        ? new Verdict(waitMicros, Math.max(0, limit.capacity() - used), endMicros - now, endMicros)
        : new Verdict(waitMicros, limit.capacity(), 0, 0);
  }

  @Override
  long lifeMicros(Window limit, long now) {
    return Math.max(0, endMicros - now);
  }
}
