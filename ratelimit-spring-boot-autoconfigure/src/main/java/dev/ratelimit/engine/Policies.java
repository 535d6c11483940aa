package dev.ratelimit.engine;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Limit;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The policies in force: those from the settings, and those that annotations spell out. */
public final class Policies {

  private final Tiers tiers;
  private final Policy.Behavior defaults;
  private final ZoneId zone;
  private final List<Policy> configured;
  private final ListedCallers listed;
  private final Map<String, Policy> bySpelling = new HashMap<>();

  /** Bounded by the annotations in the application's code. */
  private final Map<String, Policy> inline = new ConcurrentSkipListMap<>();

  public Policies(
      Tiers tiers,
      Policy.Behavior defaults,
      ZoneId zone,
      List<Policy> configured,
      ListedCallers listed) {
    this.listed = listed;
    this.zone = zone;
    this.tiers = tiers;
    this.defaults = defaults;
    this.configured = List.copyOf(configured);
    for (Policy policy : configured) {
      bySpelling.put(policy.name(), policy);
      bySpelling.put(Names.canonical(policy.name()), policy);
    }
  }

  public Tiers tiers() {
    return tiers;
  }

  /** Returns the exempt and blocked ids, as they apply to a caller that code names. */
  public ListedCallers listed() {
    return listed;
  }

  public List<Policy> all() {
    return Stream.concat(configured.stream(), inline.values().stream()).toList();
  }

  /** Returns the limit behind a decision, or null unless its policy and size leave only one. */
  public @Nullable Limit limitBehind(Decision decision) {
    List<Limit> candidates =
        all().stream()
            .filter(policy -> policy.name().equals(decision.policy()))
            .flatMap(policy -> policy.allowances().stream())
            .flatMap(allowance -> allowance.limits().list().stream())
            .filter(limit -> limit.capacity() == decision.limit())
            .distinct()
            .toList();
    return candidates.size() == 1 ? candidates.get(0) : null;
  }

  /**
   * Returns the configured policy of that name.
   *
   * @throws IllegalArgumentException if there is none
   */
  public Policy named(String name) {
    Policy policy = bySpelling.get(name);
    if (policy == null) {
      policy = bySpelling.get(Names.canonical(name));
    }
    if (policy == null) {
      String where = name.equals(Policy.PLAN) ? "ratelimit.tiers" : "ratelimit.policies." + name;
      throw new IllegalArgumentException(
          "There is no policy '%s'. Define %s, or name one of %s."
              .formatted(name, where, configured.stream().map(Policy::name).toList()));
    }
    return policy;
  }

  /**
   * Returns the policy for limits that an annotation spells out.
   *
   * @throws IllegalArgumentException if the limits are not valid
   */
  public Policy inline(
      String name, String scope, String limitsText, @Nullable Algorithm algorithm) {
    Policy.Behavior behavior =
        Policy.Behavior.plain(
            requireNonNullElse(algorithm, defaults.algorithm()),
            defaults.onStoreFailure(),
            defaults.consistency());
    Limits limits = new LimitParser(behavior.algorithm(), zone).parse(limitsText);
    return inline.computeIfAbsent(
        scope, unused -> new Policy(name, scope, behavior, tiers, tier -> limits));
  }
}
