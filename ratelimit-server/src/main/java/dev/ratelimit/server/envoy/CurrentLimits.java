package dev.ratelimit.server.envoy;

import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.server.envoy.proto.CurrentLimit;
import dev.ratelimit.server.envoy.proto.Unit;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** States a limit in Envoy's terms: a 32-bit count, for one unit of time. */
final class CurrentLimits {

  private static final long MAX_UINT32 = 0xFFFF_FFFFL;

  private static final Map<Long, Unit> UNIT_OF_MICROS =
      Map.of(
          TimeUnit.SECONDS.toMicros(1), Unit.SECOND,
          TimeUnit.MINUTES.toMicros(1), Unit.MINUTE,
          TimeUnit.HOURS.toMicros(1), Unit.HOUR,
          TimeUnit.DAYS.toMicros(1), Unit.DAY,
          TimeUnit.DAYS.toMicros(7), Unit.WEEK);

  private CurrentLimits() {}

  static CurrentLimit of(String policy, Limit limit) {
    return CurrentLimit.newBuilder()
        .setName(policy)
        .setRequestsPerUnit(uint32(limit.capacity()))
        .setUnit(unitOf(limit))
        .build();
  }

  static int uint32(long count) {
    return (int) Math.min(count, MAX_UINT32);
  }

  /** Envoy has a unit for {@code 100/min}, but none for {@code 5/15min} or {@code 5/s burst 10}. */
  private static Unit unitOf(Limit limit) {
    long periodMicros = 0;
    if (limit instanceof CalendarQuota quota) {
      return Unit.valueOf(quota.unit().name());
    } else if (limit instanceof Bucket bucket && bucket.count() == bucket.capacity()) {
      periodMicros = bucket.periodMicros();
    } else if (limit instanceof FixedWindow window) {
      periodMicros = window.periodMicros();
    } else if (limit instanceof SlidingLog log) {
      periodMicros = log.periodMicros();
    } else if (limit instanceof SlidingCounter counter) {
      periodMicros = counter.periodMicros();
    }
    return UNIT_OF_MICROS.getOrDefault(periodMicros, Unit.UNIT_UNKNOWN);
  }
}
