package dev.ratelimit.admin;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.OverrideTable;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns overrides into allowances, in a table for each of a fixed list of policies. */
final class OverrideTables {

  private record AllowanceKey(Policy policy, String tier, String limits) {}

  private final PolicyRegistry registry;
  private final Consumer<List<Limit>> onLimitsInUse;
  private final List<Policy> policies;
  private final Map<Policy, OverrideTable> tables = new HashMap<>();
  private final Map<String, Policy> byName = new HashMap<>();

  /** Equal overrides share an allowance. It stays while a table or a lease holds it. */
  private final Cache<AllowanceKey, Allowance> allowances;

  /** Reuses the previous tables' allowances, so that their leases stay valid. */
  OverrideTables(
      PolicyRegistry registry,
      MicroClock clock,
      Consumer<List<Limit>> onLimitsInUse,
      @Nullable OverrideTables previous) {
    this.registry = registry;
    this.onLimitsInUse = onLimitsInUse;
    this.policies = registry.all();
    this.allowances = Caffeine.newBuilder().weakValues().executor(Runnable::run).build();
    for (Policy policy : policies) {
      tables.put(policy, new OverrideTable(clock));
      byName.put(Names.canonical(policy.handle()), policy);
    }
    policies.forEach(policy -> byName.put(policy.handle(), policy));
    if (previous != null) {
      previous.allowances.asMap().entrySet().stream()
          .filter(entry -> tables.containsKey(entry.getKey().policy()))
          .forEach(entry -> allowances.put(entry.getKey(), entry.getValue()));
    }
  }

  boolean areFor(List<Policy> current) {
    return policies.equals(current);
  }

  /** Makes requests use these tables. */
  void install() {
    tables.forEach(Policy::setOverrides);
  }

  /** Puts a key's overrides in force, apart from any that has a problem. */
  void put(KeyOverride ofKey, KeyOverrides overrides) {
    OverrideTable table = tables.get(policyOf(ofKey));
    KeyOverride temporary = overrides.temporary();
    if (table != null) {
      table.put(
          ofKey.reference(),
          new OverrideTable.Row(
              allowanceIfValid(overrides.permanent()),
              allowanceIfValid(temporary),
              temporary == null ? 0 : temporary.endMicros()));
    }
  }

  /** Returns why the settings keep an override from applying, or null if it applies. */
  @Nullable String problemOf(KeyOverride override) {
    try {
      var unused = allowanceOf(override);
      return null;
    } catch (IllegalArgumentException e) {
      return e.getMessage();
    }
  }

  private @Nullable Allowance allowanceIfValid(@Nullable KeyOverride override) {
    try {
      return override == null ? null : allowanceOf(override);
    } catch (IllegalArgumentException ignored) {
      return null;
    }
  }

  private Allowance allowanceOf(KeyOverride override) {
    Policy known = policyOf(override);
    Policy policy = known != null ? known : registry.withHandle(override.policy());
    return allowances.get(
        new AllowanceKey(policy, override.tier(), override.limits()),
        unused -> {
          Allowance allowance = registry.allowanceFor(policy, override);
          onLimitsInUse.accept(allowance.limits().list());
          return allowance;
        });
  }

  private @Nullable Policy policyOf(KeyOverride override) {
    Policy policy = byName.get(override.policy());
    return policy != null ? policy : byName.get(Names.canonical(override.policy()));
  }
}
