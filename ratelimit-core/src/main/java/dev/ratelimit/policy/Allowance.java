package dev.ratelimit.policy;

import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Limits;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.store.Counter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What one policy gives to one tier. */
public final class Allowance {

  private final Policy policy;
  private final String tier;
  private final Limits limits;
  private final List<Counter> counters;
  private final boolean limitsConcurrency;
  private final Consistency consistency;
  private final long smallestCapacity;
  private final long shortestPeriodMicros;
  private final boolean hasQuota;

  /** Kept here, since a lookup would cost a tenth of a local decision. */
  private volatile List<Runnable> meters = List.of();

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
    // If one limit needs a call for each request, the others share that call.
    this.consistency =
        shortestPeriodMicros > 0 ? policy.behavior().consistency() : Consistency.EXACT;
    this.hasQuota = limits.list().stream().anyMatch(CalendarQuota.class::isInstance);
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

  public boolean hasQuota() {
    return hasQuota;
  }

  /** Returns what the metrics have attached, or an empty list. */
  public List<Runnable> meters() {
    return meters;
  }

  public void attachMeters(List<Runnable> counters) {
    meters = counters;
  }

  public boolean limitsConcurrency() {
    return limitsConcurrency;
  }

  public List<Counter> counters() {
    return counters;
  }

  /** Returns the policy's, if all of these limits can be leased. */
  public Consistency consistency() {
    return consistency;
  }

  public long smallestCapacity() {
    return smallestCapacity;
  }

  public long shortestPeriodMicros() {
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
