package dev.ratelimit.engine;

import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Limit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one policy gives to one tier. */
public final class Allowance {

  private final Policy policy;
  private final String tier;
  private final Limits limits;
  private final List<Counter> counters;
  private final boolean limitsConcurrency;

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

  boolean limitsConcurrency() {
    return limitsConcurrency;
  }

  List<Counter> counters() {
    return counters;
  }
}
