package dev.ratelimit.autoconfigure.settings;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Names;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Works out which tiers exist, and which is the default. */
final class TierSettings {

  private static final String FREE = "free";

  private TierSettings() {}

  static Tiers read(RateLimitProperties properties) {
    Map<String, String> names = new LinkedHashMap<>();
    planTiers(properties).keySet().forEach(tier -> add(names, tier));
    boolean hasPlan = !names.isEmpty();
    Set<String> eligible = new LinkedHashSet<>(names.values());

    Set<String> ofKeys = new HashSet<>(Set.of(Tiers.ANONYMOUS));
    properties
        .apiKeys()
        .values()
        .forEach(key -> ofKeys.add(Names.canonical(requireNonNullElse(key.tier(), ""))));
    properties
        .policies()
        .forEach(
            (policy, settings) ->
                settings
                    .tiers()
                    .forEach(
                        (tier, limits) -> {
                          String canonical = Names.canonical(tier);
                          if (hasPlan
                              && !names.containsKey(canonical)
                              && !ofKeys.contains(canonical)) {
                            throw undefined(
                                "ratelimit.policies." + policy + ".tiers." + tier,
                                tier,
                                names.values());
                          }
                          add(names, tier);
                        }));

    String defaultTier = properties.defaultTier();
    if (defaultTier == null) {
      // Without a plan, a tier that one policy gives higher limits must not become the default.
      boolean allHaveLimits =
          properties.policies().values().stream().allMatch(policy -> policy.limits() != null);
      defaultTier = !hasPlan && allHaveLimits ? FREE : implied(hasPlan ? eligible : names.values());
      add(names, defaultTier);
    }
    String known = names.get(Names.canonical(defaultTier));
    if (known == null) {
      throw undefined("ratelimit.default-tier", defaultTier, names.values());
    }
    return new Tiers(names.values(), known);
  }

  private static Map<String, List<String>> planTiers(RateLimitProperties properties) {
    properties
        .policies()
        .forEach(
            (name, settings) -> {
              if (Names.canonical(name).equals(Policy.PLAN) && !settings.tiers().isEmpty()) {
                throw new InvalidSettingException(
                    "ratelimit.policies.plan.tiers",
                    settings.tiers(),
                    "The built-in policy 'plan' takes its tiers from another setting. Move them to ratelimit.tiers.");
              }
            });
    return Spellings.merge(properties.tiers());
  }

  static InvalidSettingException undefined(
      String setting, String tier, Collection<String> defined) {
    return new InvalidSettingException(
        setting,
        tier,
        "This tier is not defined. Add it under ratelimit.tiers, or use one of " + defined + ".");
  }

  private static String implied(Collection<String> tiers) {
    if (tiers.isEmpty() || tiers.contains(FREE)) {
      return FREE;
    }
    if (tiers.size() > 1) {
      throw new InvalidSettingException(
          "ratelimit.default-tier",
          null,
          "This setting is required when no tier is named free. Set it to one of " + tiers + ".");
    }
    return tiers.iterator().next();
  }

  private static void add(Map<String, String> names, String tier) {
    names.putIfAbsent(Names.canonical(tier), tier.toLowerCase(Locale.ROOT));
  }
}
