package dev.ratelimit.store.memory;

import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import org.jspecify.annotations.Nullable;

/** The calendar quota, with its last closed period, as in {@code quota.lua}. */
final class QuotaState extends CounterState<CalendarQuota> {

  private long endMicros;
  private long used;

  /** Also when the present period began; 0 if that is not known. */
  private long closedEndMicros;

  private long closedUsed;

  /**
   * The quota that the period's end was last computed for. It saves repeating the calendar
   * arithmetic.
   */
  private @Nullable CalendarQuota alignedWith;

  @Override
  void applyLimit(CalendarQuota limit, Check.Action action, long now) {
    if (now >= endMicros) {
      if (used > 0) {
        closedEndMicros = endMicros;
        closedUsed = used;
      }
      endMicros = limit.endAfter(now);
      used = 0;
      alignedWith = limit;
    }
    if (used == 0) {
      long start = limit.startOfPeriod(now);
      if (closedEndMicros <= limit.startOfPeriod(start - 1)) {
        closedEndMicros = start;
        closedUsed = 0;
      }
    } else if (closedEndMicros == 0) {
      closedEndMicros =
          (endMicros == limit.endAfter(now) ? limit : limit.anchoredAt(null)).startOfPeriod(now);
    }
    if (limit.anchor() != null && action != Check.Action.ADJUST && !limit.equals(alignedWith)) {
      long nextEnd = limit.endAfter(now);
      endMicros = endMicros == limit.endAfter(nextEnd) ? endMicros : nextEnd;
      alignedWith = limit;
    }
  }

  @Override
  long waitMicros(CalendarQuota limit, long cost, long token, long now) {
    return used + cost > limit.capacity() ? endMicros - now : 0;
  }

  @Override
  void spend(CalendarQuota limit, long cost, long token, long now) {
    used = sum(used, Math.min(cost, Limit.MAX_USED));
  }

  @Override
  void raise(CalendarQuota limit, long cost, long chargedAt, long now) {
    if (chargedAt == 0 || chargedAt >= closedEndMicros) {
      used = sum(used, cost);
    } else if (chargedAt >= limit.startOfPeriod(limit.startOfPeriod(now) - 1)) {
      closedUsed = sum(closedUsed, cost);
    }
  }

  @Override
  void refund(CalendarQuota limit, long cost, long chargedAt, long now) {
    raise(limit, -cost, chargedAt, now);
  }

  @Override
  CheckResult result(CalendarQuota limit, long waitMicros, long token, long now) {
    return new CheckResult(
        waitMicros,
        limit.capacity() - used,
        used > 0 ? endMicros - now : 0,
        Math.max(now, closedEndMicros));
  }

  /** Answers {@link Check.Action#READ_CLOSED}. */
  CheckResult closedPeriod(Limit limit) {
    return new CheckResult(
        0, limit.capacity() - closedUsed, endMicros - closedEndMicros, closedEndMicros);
  }

  /** Returns when the present period began, as far as this state knows. */
  long startMicros(CalendarQuota limit, long now) {
    long closed = now >= endMicros && used > 0 ? endMicros : closedEndMicros;
    return now < endMicros ? closed : Math.max(closed, limit.startOfPeriod(now));
  }

  /** Makes the present period unused. The closed one stays. */
  void reset(long now) {
    used = now < endMicros ? 0 : used;
  }

  @Override
  long lifeMicros(CalendarQuota limit, long now) {
    return Math.max(0, endMicros + (copy ? 0 : limit.retentionMicros()) - now);
  }

  @Override
  long inUse(CalendarQuota limit, long now) {
    return now < endMicros ? used : 0;
  }

  @Override
  long useLostIfDropped(CalendarQuota limit, long now) {
    return copy ? inUse(limit, now) : Math.max(used, closedUsed);
  }

  @Override
  void copyFrom(CalendarQuota limit, CheckResult result, long now) {
    applyLimit(limit, Check.Action.ADJUST, now);
    used = result.used(limit);
    if (used > 0) {
      long end = result.receipt() + result.resetMicros();
      alignedWith = end == endMicros ? alignedWith : null;
      endMicros = end;
    }
    // The period that this node has closed may still be open in Redis, if the clocks differ or the
    // end has moved.
    if (closedEndMicros > result.receipt()) {
      closedEndMicros = 0;
    }
  }

  @Override
  int extraBytes() {
    return 40;
  }

  private static long sum(long count, long change) {
    return Math.max(0, Math.min(count + change, Limit.MAX_USED));
  }
}
