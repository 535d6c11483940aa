package dev.ratelimit.actuate;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.admin.KeyUsage;
import dev.ratelimit.admin.LimiterAdmin;
import dev.ratelimit.admin.TopKeys;
import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Names;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One key's page in the endpoint. */
record KeyView(
    PolicyRegistry policies, LimiterAdmin admin, SettingsView settings, Overview overview) {

  /** Takes the tier that the operator gives, if any. */
  Map<String, Object> describe(Policy policy, LimitKey limitKey, @Nullable String tier, long cost) {
    String known = tier != null ? tier : tierOf(policy, limitKey);
    KeyUsage state = admin.inspect(policy, limitKey, termsOf(limitKey, known), cost);
    KeyOverride override = admin.overrides().find(policy, limitKey.label());
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("policy", policy.handle());
    view.put("key", limitKey.label());
    view.put("tier", state.allowance().tier());
    if (known == null && override == null) {
      view.put("tierIsAssumed", true);
    }
    view.put("status", status(state, settings.accessOf(limitKey)));
    if (policy.isShadow()) {
      view.put("shadow", true);
    }
    if (!state.banned().isZero()) {
      view.put("bannedForSeconds", seconds(state.banned()));
    }
    List<String> texts = state.allowance().limits().texts();
    view.put(
        "limits",
        IntStream.range(0, state.usages().size())
            .mapToObj(i -> describe(texts.get(i), state.usages().get(i)))
            .toList());
    if (override != null) {
      view.put("override", overview.describe(override));
    }
    return view;
  }

  private Terms termsOf(LimitKey limitKey, @Nullable String tier) {
    boolean isCaller =
        limitKey.kind() == LimitKey.Kind.CALLER || limitKey.kind() == LimitKey.Kind.USER;
    return isCaller && !limitKey.id().isBlank()
        ? policies.termsOf(new Caller(limitKey.id(), tier))
        : Terms.ofTier(tier);
  }

  /** A tier comes with each request and is not stored, so this is the last that is known. */
  private @Nullable String tierOf(Policy policy, LimitKey limitKey) {

    Caller owner =
        limitKey.kind() == LimitKey.Kind.CALLER ? settings.apiKeyOwner(limitKey.id()) : null;
    if (owner != null) {
      return policies.tiers().resolve(owner.tier());
    }
    TopKeys.Report top = admin.topKeys().report();
    return Stream.concat(top.mostRefused().stream(), top.busiest().stream())
        .filter(
            entry -> entry.policy().equals(policy.handle()) && entry.key().equals(limitKey.label()))
        .map(TopKeys.Entry::tier)
        .filter(tier -> policies.tiers().find(tier) != null)
        .findFirst()
        .orElse(limitKey.kind() == LimitKey.Kind.ADDRESS ? Tiers.ANONYMOUS : null);
  }

  private static String status(KeyUsage state, Access access) {
    if (access != Access.ORDINARY) {
      return Names.ofConstant(access);
    } else if (state.allowance().limits().blocked()) {
      return "blocked";
    } else if (!state.banned().isZero()) {
      return "banned";
    }
    return state.usages().stream().allMatch(usage -> usage.retryAfter().isZero())
        ? "allowed"
        : "limited";
  }

  private static Map<String, Object> describe(String text, KeyUsage.Usage usage) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("limit", text);
    view.put("used", usage.used());
    view.put("remaining", usage.remaining());
    if (usage.retryAfter().equals(Decision.NEVER)) {
      view.put("neverFits", true);
    } else {
      view.put("retryAfterSeconds", seconds(usage.retryAfter()));
    }
    view.put("resetAfterSeconds", seconds(usage.resetAfter()));
    return view;
  }

  private static long seconds(Duration time) {
    return time.plusNanos(999_999_999).toSeconds();
  }
}
