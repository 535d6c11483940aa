package dev.ratelimit.actuate;

import dev.ratelimit.Decision;
import dev.ratelimit.admin.KeyUsage;
import dev.ratelimit.admin.LimiterAdmin;
import dev.ratelimit.operations.SettingsView;
import dev.ratelimit.operations.Target;
import dev.ratelimit.policy.Access;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Names;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The endpoint's response for one key. */
record KeyView(LimiterAdmin admin, SettingsView settings, Overview overview) {

  Map<String, Object> describe(Policy policy, Target target, long cost) {
    LimitKey limitKey = target.limitKey();
    KeyUsage state = admin.inspect(policy, limitKey, target.terms(), cost);
    KeyOverride override = admin.overrides().find(policy, limitKey.label());
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("policy", policy.handle());
    view.put("key", limitKey.label());
    view.put("tier", state.allowance().tier());
    if (target.tierSource() == Target.TierSource.DEFAULT && override == null) {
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

  private static Map<String, Object> describe(String text, KeyUsage.LimitState usage) {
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
