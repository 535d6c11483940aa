package dev.ratelimit.engine;

import dev.ratelimit.store.CalendarQuota;
import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.FixedWindow;
import dev.ratelimit.store.LeakyBucket;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.SlidingCounter;
import dev.ratelimit.store.TokenBucket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** What one policy gives to one tier. */
public final class Allowance {

  private static final int SOURCES = Source.values().length;

  private final Policy policy;
  private final String tier;
  private final Limits limits;
  private final List<Counter> counters;
  private final boolean limitsConcurrency;
  private final Consistency consistency;
  private final long smallestCapacity;
  private final long shortestPeriodMicros;
  private final boolean hasQuota;
  private final boolean plain;

  /** By outcome and source. Kept here, since a lookup would cost a tenth of a local decision. */
  private final AtomicReferenceArray<@Nullable Runnable> meters =
      new AtomicReferenceArray<>(2 * SOURCES);

  Allowance(Policy policy, String scope, String tier, Limits limits) {
    this.policy = policy;
    this.tier = tier;
    this.limits = limits;
    // The tier is no part of a counter's name, so what was used stays used when it changes.
    Map<String, Integer> shapesSeen = new HashMap<>();
    List<Counter> counters = new ArrayList<>();
    for (Limit limit : limits.list()) {
      counters.add(
          new Counter(scope + "|" + shapesSeen.merge(limit.shape(), 1, Integer::sum), limit));
    }
    this.counters = List.copyOf(counters);
    this.limitsConcurrency = limits.list().stream().anyMatch(Concurrency.class::isInstance);
    this.smallestCapacity = limits.list().stream().mapToLong(Limit::capacity).min().orElse(0);
    this.shortestPeriodMicros =
        limits.list().stream().mapToLong(Allowance::leasablePeriodMicros).min().orElse(0);
    // If one limit needs a call for each request, the others ride along for nothing.
    this.consistency =
        shortestPeriodMicros > 0 ? policy.behavior().consistency() : Consistency.EXACT;
    this.hasQuota = limits.list().stream().anyMatch(CalendarQuota.class::isInstance);
    this.plain =
        counters.size() == 1
            && !limitsConcurrency
            && !(limits.list().get(0) instanceof LeakyBucket)
            && policy.banCounters() == null
            && !policy.isShadow();
  }

  public Policy policy() {
    return policy;
  }

  public String tier() {
    return tier;
  }

  public Limits limits() {
    return limits;
  }

  boolean hasQuota() {
    return hasQuota;
  }

  /**
   * Returns whether it is one enforced limit, with no ban, no permit to hold and no slot to wait
   * for.
   */
  boolean isPlain() {
    return plain;
  }

  Runnable meter(boolean allowed, Source source, EngineListener listener) {
    @SuppressWarnings("EnumOrdinal") // An index that never leaves this class.
    int slot = (allowed ? 0 : SOURCES) + source.ordinal();
    Runnable meter = meters.getAcquire(slot);
    if (meter == null) {
      meter = listener.meter(this, allowed, source);
      meters.set(slot, meter);
    }
    return meter;
  }

  boolean limitsConcurrency() {
    return limitsConcurrency;
  }

  List<Counter> counters() {
    return counters;
  }

  /** Returns the policy's, if all of these limits can be leased. */
  public Consistency consistency() {
    return consistency;
  }

  long smallestCapacity() {
    return smallestCapacity;
  }

  long shortestPeriodMicros() {
    return shortestPeriodMicros;
  }

  /** Returns 0 for a limit that must see each request. */
  private static long leasablePeriodMicros(Limit limit) {
    if (limit instanceof TokenBucket bucket) {
      return bucket.periodMicros();
    } else if (limit instanceof FixedWindow window) {
      return window.periodMicros();
    } else if (limit instanceof SlidingCounter counter) {
      return counter.periodMicros();
    }
    return limit instanceof CalendarQuota ? TimeUnit.DAYS.toMicros(1) : 0;
  }
}
