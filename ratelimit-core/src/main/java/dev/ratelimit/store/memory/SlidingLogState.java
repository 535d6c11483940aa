package dev.ratelimit.store.memory;

import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.store.CheckResult;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/** The sliding window log, as in {@code sliding-log.lua}. */
final class SlidingLogState extends CounterState<SlidingLog> {

  /** One charge. The total is the running sum of costs, including this one. */
  private record Entry(long micros, long total, long cost) {}

  private static final int COPIED_ENTRIES = 4;

  private List<Entry> entries = new ArrayList<>(2);

  @Override
  long waitMicros(SlidingLog limit, long cost, long token, long now) {
    if (inUse(limit, now) + cost <= limit.capacity()) {
      return 0;
    }
    long mustExpire = newest().total + cost - limit.capacity();
    return entries.get(first(entry -> entry.total >= mustExpire)).micros
        + limit.periodMicros()
        - now;
  }

  @Override
  void spend(SlidingLog limit, long cost, long token, long now) {
    entries.subList(0, firstLive(limit, now)).clear();
    // Logging more than this would not make any refusal last longer, and the cap bounds the number
    // of entries.
    long logged = Math.min(cost, 2L * SlidingLog.MAX_CAPACITY - inUse(limit, now));
    if (logged > 0) {
      entries.add(
          entries.isEmpty()
              ? new Entry(now, logged, logged)
              : new Entry(Math.max(now, newest().micros), newest().total + logged, logged));
    }
  }

  @Override
  void refund(SlidingLog limit, long cost, long loggedAt, long now) {
    if (loggedAt + limit.periodMicros() <= now) {
      return;
    }
    List<Entry> since = entries.subList(first(entry -> entry.micros >= loggedAt), entries.size());
    List<Entry> rewritten = new ArrayList<>(since.size());
    long taken = 0;
    for (Entry entry : since) {
      long take = entry.micros == loggedAt ? Math.min(entry.cost, cost - taken) : 0;
      taken += take;
      if (take < entry.cost) {
        rewritten.add(new Entry(entry.micros, entry.total - taken, entry.cost - take));
      }
    }
    since.clear();
    entries.addAll(rewritten);
  }

  @Override
  CheckResult result(SlidingLog limit, long waitMicros, long token, long now) {
    long reset = lifeMicros(limit, now);
    return new CheckResult(
        waitMicros, limit.capacity() - inUse(limit, now), reset, reset > 0 ? newest().micros : 0);
  }

  @Override
  long lifeMicros(SlidingLog limit, long now) {
    return entries.isEmpty() ? 0 : Math.max(0, newest().micros + limit.periodMicros() - now);
  }

  /**
   * A result does not include the entries' times. Usage is assumed to be evenly spread, unless the
   * limit is exhausted.
   */
  @Override
  void copyFrom(SlidingLog limit, CheckResult result, long now) {
    long used = limit.capacity() - result.remaining();
    long periodStart = now - limit.periodMicros();
    long count = Math.min(used, result.remaining() == 0 ? 1 : COPIED_ENTRIES);
    entries = new ArrayList<>((int) count);
    for (long i = 1; i <= count; i++) {
      long total = used * i / count;
      entries.add(
          new Entry(
              periodStart + result.resetMicros() * i / count,
              total,
              total - used * (i - 1) / count));
    }
  }

  @Override
  int extraBytes() {
    return 40 + 48 * entries.size();
  }

  @Override
  long inUse(SlidingLog limit, long now) {
    int live = firstLive(limit, now);
    return live == entries.size()
        ? 0
        : newest().total - entries.get(live).total + entries.get(live).cost;
  }

  private int firstLive(SlidingLog limit, long now) {
    return first(entry -> entry.micros + limit.periodMicros() > now);
  }

  private Entry newest() {
    return entries.get(entries.size() - 1);
  }

  /**
   * Returns the index of the first entry that meets the condition. All later entries must meet it
   * too.
   */
  private int first(Predicate<Entry> condition) {
    return -1
        - Collections.binarySearch(
            entries, null, (entry, unused) -> condition.test(entry) ? 1 : -1);
  }
}
