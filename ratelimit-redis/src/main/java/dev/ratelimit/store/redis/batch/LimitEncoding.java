package dev.ratelimit.store.redis.batch;

import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Periods;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.store.Counter;
import java.nio.ByteBuffer;

/**
 * Encodes a limit for the script: the algorithm's number, the capacity, and the algorithm's
 * parameters.
 */
final class LimitEncoding {

  private static final int BYTES = 1 + 4 * Double.BYTES;
  private static final int QUOTA_BYTES = BYTES + 4 * Double.BYTES;
  private static final int SOFT = 1;
  private static final int ANCHORED = 2;

  /**
   * How far Redis's clock may differ from this node's estimate of it before a call must be sent
   * again.
   */
  private static final long CLOCK_MARGIN_MICROS = 3_600_000_000L;

  private LimitEncoding() {}

  static int bytesOf(Limit limit) {
    return limit instanceof CalendarQuota ? QUOTA_BYTES : BYTES;
  }

  /**
   * Writes the limit. Quota periods are computed here from the estimate of Redis's time, because
   * Lua has no calendar.
   */
  static void put(ByteBuffer out, Counter counter, long roughlyNowMicros) {
    Limit limit = counter.limit();
    if (limit instanceof Bucket bucket) {
      put(
          out,
          1,
          limit,
          bucket.count(),
          bucket.periodMicros(),
          bucket instanceof LeakyBucket ? 1 : 0);
    } else if (limit instanceof FixedWindow window) {
      put(out, 2, limit, window.periodMicros(), 0, 0);
    } else if (limit instanceof CalendarQuota quota) {
      putQuota(
          out,
          quota,
          counter.periodsAround(roughlyNowMicros - CLOCK_MARGIN_MICROS),
          roughlyNowMicros);
    } else if (limit instanceof SlidingCounter sliding) {
      put(out, 3, limit, sliding.periodMicros(), 0, 0);
    } else if (limit instanceof SlidingLog log) {
      put(out, 4, limit, log.periodMicros(), 2L * SlidingLog.MAX_CAPACITY, 0);
    } else {
      put(out, 5, limit, Concurrency.LEASE_MICROS, Concurrency.RETRY_MICROS, 0);
    }
  }

  private static void putQuota(
      ByteBuffer out, CalendarQuota quota, Periods periods, long roughlyNowMicros) {
    boolean anchored = quota.anchor() != null;

    put(
        out,
        6,
        quota,
        (quota.soft() ? SOFT : 0) + (anchored ? ANCHORED : 0),
        anchored ? quota.anchoredAt(null).startOfPeriod(roughlyNowMicros) : 0,
        periods.previous());
    out.putDouble((double) periods.start())
        .putDouble((double) periods.next())
        .putDouble((double) periods.following())
        .putDouble((double) periods.afterFollowing());
  }

  private static void put(ByteBuffer out, int algorithm, Limit limit, long a, long b, long c) {
    out.put((byte) algorithm)
        .putDouble((double) limit.capacity())
        .putDouble((double) a)
        .putDouble((double) b)
        .putDouble((double) c);
  }
}
