package dev.ratelimit.admin.events;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.LimitKey;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The costs above 1 that this node has charged to quotas and not yet settled. Thread-safe. */
@SuppressWarnings("IdentityHashMapUsage") // Two requests may have equal charges.
final class OpenEstimates {

  private static final int MAX_KEYS = 10_000;
  private static final int MAX_FOR_A_KEY = 100;

  /**
   * An estimate is ignored after this long, so that a permit that is never closed cannot suppress a
   * warning.
   */
  private static final long LONGEST_OPEN_MICROS = TimeUnit.HOURS.toMicros(1);

  private record Key(String policy, LimitKey limitKey) {
    Key(Charge charge) {
      this(charge.policy().handle(), charge.limitKey());
    }
  }

  /** Guarded by the cache's lock for its key. */
  private static final class Open {
    final Map<Charge, Long> chargedAt = new IdentityHashMap<>(2);
    volatile boolean warningDeferred;
  }

  private final Cache<Key, Open> byKey =
      Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();

  void open(Charge charge, long nowMicros) {
    if (charge.cost() > 1) {
      byKey
          .asMap()
          .compute(
              new Key(charge),
              (key, known) -> {
                Open open = known != null ? known : new Open();
                if (open.chargedAt.size() < MAX_FOR_A_KEY) {
                  open.chargedAt.put(charge, nowMicros);
                }
                return open;
              });
    }
  }

  /**
   * Removes the charge's estimate. Returns whether a warning was deferred because of an estimate on
   * its counts.
   */
  boolean close(Charge charge) {
    Open before = charge.cost() > 1 ? byKey.getIfPresent(new Key(charge)) : null;
    if (before == null) {
      return false;
    }
    byKey
        .asMap()
        .computeIfPresent(
            new Key(charge),
            (key, open) -> {
              open.chargedAt.remove(charge);
              return open.chargedAt.isEmpty() ? null : open;
            });
    return before.warningDeferred;
  }

  /**
   * Returns the sum of the open estimates on the charge's counts since the period's start, and
   * notes that a warning is waiting for them to be settled.
   */
  long sumAndDeferWarning(Charge charge, long startMicros, long nowMicros) {
    long[] total = {0};
    byKey
        .asMap()
        .computeIfPresent(
            new Key(charge),
            (key, open) -> {
              open.warningDeferred = true;
              open.chargedAt.values().removeIf(at -> nowMicros - at > LONGEST_OPEN_MICROS);
              open.chargedAt.forEach(
                  (estimate, at) ->
                      total[0] += at >= startMicros ? Math.min(estimate.due(), Limit.MAX_USED) : 0);
              return open.chargedAt.isEmpty() ? null : open;
            });
    return total[0];
  }
}
