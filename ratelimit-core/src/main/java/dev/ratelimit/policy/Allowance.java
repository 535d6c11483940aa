package dev.ratelimit.policy;

import dev.ratelimit.limit.BillingAnchor;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Limits;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.store.Counter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The limits and counters of one policy for one tier, or for the callers that share a contract,
 * anchor or override.
 */
public final class Allowance {

  /** The counters that the metrics have attached. A derived allowance shares them with its tier. */
  private static final class Meters {
    volatile List<Runnable> counters = List.of();
  }

  private final Policy policy;
  private final String tier;
  private final Limits limits;
  private final List<Counter> counters;
  private final boolean limitsConcurrency;
  private final Consistency consistency;
  private final long smallestCapacity;
  private final long shortestPeriodMicros;
  private final boolean hasQuota;
  private final boolean unlimited;
  private final DerivedAllowances.@Nullable Recipe recipe;
  private final @Nullable Allowance unanchored;

  /** Kept here, since a lookup would cost a tenth of a local decision. */
  private final Meters meters;

  /** The last result of {@link DerivedAllowances#overridden} that involved this allowance. */
  volatile @Nullable Allowance lastOverridden;

  Allowance(Policy policy, String tier, Limits limits) {
    this(
        policy,
        tier,
        limits,
        countersOf(policy, limits),
        limits.isUnlimited(),
        new Meters(),
        null,
        null);
  }

  private Allowance(
      Policy policy,
      String tier,
      Limits limits,
      List<Counter> counters,
      boolean unlimited,
      Meters meters,
      DerivedAllowances.@Nullable Recipe recipe,
      @Nullable Allowance unanchored) {
    this.policy = policy;
    this.tier = tier;
    this.limits = limits;
    this.counters = recipe == null ? counters : anchored(counters, recipe.anchor());
    this.unlimited = unlimited;
    this.meters = meters;
    this.recipe = recipe;
    this.unanchored = unanchored;
    this.limitsConcurrency = limits.list().stream().anyMatch(Concurrency.class::isInstance);
    this.smallestCapacity =
        limits.list().stream()
            .mapToLong(limit -> limit.canRefuse() ? limit.capacity() : Limit.MAX_USED)
            .min()
            .orElse(0);
    this.shortestPeriodMicros =
        limits.list().stream().mapToLong(Allowance::leasablePeriodMicros).min().orElse(0);
    // If one limit needs a Redis call for each request, the other limits are checked in that call
    // too.
    this.consistency =
        shortestPeriodMicros > 0 ? policy.behavior().consistency() : Consistency.EXACT;
    this.hasQuota = limits.list().stream().anyMatch(CalendarQuota.class::isInstance);
  }

  /** Returns an allowance with other limits, and with this one's tier and meters. */
  Allowance derive(Limits other, DerivedAllowances.Recipe from) {
    boolean staysUnlimited = from.overriding() != null ? unlimited : other.isUnlimited();
    return new Allowance(
        policy, tier, other, countersOf(policy, other), staysUnlimited, meters, from, null);
  }

  Allowance anchored(DerivedAllowances.Recipe from) {
    return new Allowance(policy, tier, limits, counters, unlimited, meters, from, this);
  }

  Allowance withoutAnchor() {
    return unanchored != null ? unanchored : this;
  }

  DerivedAllowances.@Nullable Recipe recipe() {
    return recipe;
  }

  public Policy policy() {
    return policy;
  }

  public String tier() {
    return tier;
  }

  /** Returns the limits as they were written. Several quotas may share one of the counters. */
  public Limits limits() {
    return limits;
  }

  public boolean hasQuota() {
    return hasQuota;
  }

  /**
   * Returns whether it refuses nothing. Under an override, it may still count the caller's quotas.
   */
  public boolean isUnlimited() {
    return unlimited;
  }

  /** Returns the policy's ban, which does not apply to an unlimited key. */
  public BanRule.@Nullable Counters banCounters() {
    return unlimited ? null : policy.banCounters();
  }

  /** Returns the index in {@link #counters} of the counter for this index in {@link #limits}. */
  public int counterIndexOf(int limitIndex) {
    int first = firstLimitOnSameCounter(limitIndex);
    int index = 0;
    for (int i = 0; i < first; i++) {
      if (firstLimitOnSameCounter(i) == i) {
        index++;
      }
    }
    return index;
  }

  /** Quotas of the same unit share a counter. Every other limit has its own. */
  private int firstLimitOnSameCounter(int limitIndex) {
    if (limits.list().get(limitIndex) instanceof CalendarQuota quota) {
      for (int i = 0; i < limitIndex; i++) {
        if (limits.list().get(i) instanceof CalendarQuota other && other.unit() == quota.unit()) {
          return i;
        }
      }
    }
    return limitIndex;
  }

  /** Returns what the metrics have attached, or an empty list. */
  public List<Runnable> meters() {
    return meters.counters;
  }

  public void attachMeters(List<Runnable> counters) {
    meters.counters = counters;
  }

  public boolean limitsConcurrency() {
    return limitsConcurrency;
  }

  public List<Counter> counters() {
    return counters;
  }

  /**
   * Returns the policy's consistency if all of these limits can be leased, and otherwise {@code
   * EXACT}.
   */
  public Consistency consistency() {
    return consistency;
  }

  /** Returns the largest cost that can fit. */
  public long smallestCapacity() {
    return smallestCapacity;
  }

  public long shortestPeriodMicros() {
    return shortestPeriodMicros;
  }

  /**
   * A counter's name does not include the tier, so a caller's usage is kept when their tier
   * changes.
   */
  private static List<Counter> countersOf(Policy policy, Limits limits) {
    Map<String, Integer> shapesSeen = new HashMap<>();
    List<Counter> counters = new ArrayList<>();
    for (Limit limit : limits.list()) {
      int number = shapesSeen.merge(limit.shape(), 1, Integer::sum);
      if (!(limit instanceof CalendarQuota)) {
        counters.add(new Counter(policy.scope() + "|" + number, limit));
      } else if (number == 1) {
        counters.add(new Counter(policy.scope() + "|1", strictestLike(limit, limits)));
      }
    }
    return List.copyOf(counters);
  }

  /**
   * Returns the limit for the count that quotas of one unit share: the smallest hard quota, or else
   * the smallest soft one.
   */
  private static Limit strictestLike(Limit quota, Limits limits) {
    return limits.list().stream()
        .filter(other -> other.shape().equals(quota.shape()))
        .min(
            Comparator.comparing((Limit other) -> !other.canRefuse())
                .thenComparingLong(Limit::capacity))
        .orElse(quota);
  }

  private static List<Counter> anchored(List<Counter> counters, @Nullable BillingAnchor anchor) {
    return anchor == null
        ? counters
        : List.copyOf(
            counters.stream()
                .map(
                    counter ->
                        counter.limit() instanceof CalendarQuota quota
                            ? counter.under(quota.anchoredAt(anchor))
                            : counter)
                .toList());
  }

  /** Returns 0 for a limit that cannot be leased. */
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
