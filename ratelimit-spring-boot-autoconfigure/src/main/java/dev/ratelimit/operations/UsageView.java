package dev.ratelimit.operations;

import dev.ratelimit.Usage;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.support.Names;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A caller's usage as the usage path and the endpoint show it. */
public final class UsageView {

  /** The policy that limits the usage path itself. */
  public static final String POLICY = "usage-path";

  private UsageView() {}

  /**
   * Returns the policies whose usage is shown. It omits shadow policies, the usage path's own, and
   * limits in annotations that count by an argument.
   */
  public static Stream<Policy> policiesToShow(PolicyRegistry policies) {
    return policies.all().stream()
        .filter(
            policy ->
                !policy.isShadow()
                    && !isOwnPolicy(policy.name())
                    && (!policy.countsArguments() || policies.isConfigured(policy)));
  }

  /** Returns whether this is the name of the usage path's policy, in any spelling. */
  public static boolean isOwnPolicy(String name) {
    return Names.canonical(name).equals(Names.canonical(POLICY));
  }

  public static Map<String, Object> of(Usage usage) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("caller", usage.caller());
    view.put("tier", usage.tier());
    view.put("estimated", usage.estimated());
    view.put("limits", usage.limits().stream().map(UsageView::of).toList());
    return view;
  }

  private static Map<String, Object> of(Usage.LimitUsage limit) {
    Map<String, Object> view = new LinkedHashMap<>();
    view.put("policy", limit.policy());
    view.put("limit", limit.limit());
    view.put("allowance", limit.allowance());
    view.put("used", limit.used());
    view.put("remaining", limit.remaining());
    view.put("overage", limit.overage());
    Instant resetsAt = limit.resetsAt();
    if (resetsAt != null) {
      view.put("resetsAt", text(resetsAt));
    }
    Usage.ClosedPeriod previous = limit.previous();
    if (previous != null) {
      Map<String, Object> closed = new LinkedHashMap<>();
      closed.put("used", previous.used());
      closed.put("endedAt", text(previous.endedAt()));
      view.put("previous", closed);
    }
    return view;
  }

  /** Rounds up, so that a client that waits until then is not early. */
  private static String text(Instant time) {
    return time.plusNanos(999_999_999).truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
