package dev.ratelimit.actuate;

import dev.ratelimit.admin.OverrideSync;
import dev.ratelimit.admin.TopKeys;
import dev.ratelimit.operations.SettingsView;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.support.Names;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The endpoint's overview of the store, the policies, the top keys and the overrides. */
record Overview(PolicyRegistry policies, Engine engine, SettingsView settings) {

  private static final int LISTED_KEYS = 100;

  Map<String, Object> describe() {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("store", StoreState.describe(settings.store(), engine));
    String refused = settings.refusedChange();
    if (refused != null) {
      view.put("refusedSettings", refused);
    }
    view.put("clientAddress", settings.clientAddress());
    view.put("defaultTier", policies.tiers().defaultTier());
    view.put("totals", totals(policies.all()));
    view.put("top", top(engine.admin().topKeys().report()));
    OverrideSync overrides = engine.admin().overrides();
    view.put("overrideCount", overrides.count());
    view.put("overrides", overrides.list(LISTED_KEYS).stream().map(this::describeAlone).toList());
    view.put("policies", policies.all().stream().map(this::describe).toList());
    return view;
  }

  /** Describes an override, and the permanent override that it temporarily hides. */
  Map<String, Object> describe(KeyOverride override) {
    Map<String, Object> view = describeAlone(override);
    KeyOverride beneath = engine.admin().overrides().beneath(override);
    if (beneath != null) {
      view.put("beneath", describeAlone(beneath));
    }
    return view;
  }

  private Map<String, Object> describeAlone(KeyOverride override) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("policy", override.policy());
    view.put("key", override.label());
    if (override.tier().isEmpty()) {
      view.put("limits", override.limits());
    } else {
      view.put("tier", override.tier());
    }
    Instant end = override.end();
    if (end != null) {
      view.put("until", end.truncatedTo(ChronoUnit.SECONDS).toString());
    }
    if (!override.reason().isEmpty()) {
      view.put("reason", override.reason());
    }
    String problem = engine.admin().overrides().problemOf(override);
    if (problem != null) {
      view.put("ignored", problem);
    }
    return view;
  }

  private Map<String, Object> describe(Policy policy) {
    Policy.Behavior behavior = policy.behavior();
    Map<String, String> limits = new LinkedHashMap<>();
    policy
        .allowances()
        .forEach(allowance -> limits.put(allowance.tier(), allowance.limits().text()));
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("name", policy.handle());
    view.putAll(settings.placementOf(policy));
    view.put("key", behavior.key().stream().map(KeyPart::toString).toList());
    view.put("algorithm", Names.ofConstant(behavior.algorithm()));
    view.put("onStoreFailure", Names.ofConstant(behavior.onStoreFailure()));
    view.put("consistency", Names.ofConstant(behavior.consistency()));
    if (behavior.shadow()) {
      view.put("shadow", true);
    }
    if (!behavior.countStatus().patterns().isEmpty()) {
      view.put("countStatus", behavior.countStatus().patterns());
    }
    BanRule ban = behavior.ban();
    if (ban != null) {
      view.put(
          "ban",
          Map.of(
              "after",
              ban.after(),
              "within",
              ban.within().toString(),
              "duration",
              ban.duration().toString()));
    }
    view.put("limits", limits);
    view.put("totals", totals(List.of(policy)));
    return view;
  }

  private Map<String, Object> top(TopKeys.Report report) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("minutes", TopKeys.PERIOD.toMinutes());
    view.put("nodes", report.nodes());
    view.put("mostRefused", report.mostRefused().stream().map(this::row).toList());
    view.put("busiest", report.busiest().stream().map(this::row).toList());
    return view;
  }

  private Map<String, Object> row(TopKeys.Entry entry) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("policy", entry.policy());
    view.put("key", entry.key());
    view.put("tier", entry.tier());
    view.put("count", entry.count());
    if (policies.all().stream()
        .anyMatch(policy -> policy.isShadow() && policy.handle().equals(entry.policy()))) {
      view.put("shadow", true);
    }
    return view;
  }

  private static Map<String, Long> totals(List<Policy> policies) {
    Map<String, Long> totals = new LinkedHashMap<>();
    totals.put("allowed", 0L);
    totals.put("rejected", 0L);
    for (Policy policy : policies) {
      totals.merge("allowed", policy.total(true), Long::sum);
      totals.merge(
          policy.isShadow() ? "shadowRejected" : "rejected", policy.total(false), Long::sum);
    }
    return totals;
  }
}
