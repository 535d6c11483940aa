package dev.ratelimit.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.operations.UsageView;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Lists;
import dev.ratelimit.web.PathPolicy;
import dev.ratelimit.web.Route;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code ratelimit.usage-path}. The page has a policy of its own, and spends from no other
 * that knows the caller.
 */
final class UsagePathSettings {

  private static final List<String> DEFAULT_LIMITS = List.of("60/min");

  private UsagePathSettings() {}

  /** Returns null if the page is off. */
  static @Nullable Route route(RateLimitProperties properties) {
    String path = requireNonNullElse(properties.usagePath(), "").strip();
    if (path.isEmpty()) {
      return null;
    } else if (!path.matches("(/[\\w.~-]+)+")) {
      throw new InvalidSettingException(
          "ratelimit.usage-path",
          path,
          "Write one path that starts with / and has no wildcard, such as /rate-limit.");
    }
    return Route.excluded("GET " + path);
  }

  /** Adds the page's policy to the written ones, unless they have it. */
  static void addPolicy(
      Map<String, RateLimitProperties.PolicySettings> written, RateLimitProperties properties) {
    if (route(properties) != null && written.keySet().stream().noneMatch(UsageView::isOwnPolicy)) {
      written.put(UsageView.POLICY, RateLimitProperties.PolicySettings.of(DEFAULT_LIMITS));
    }
  }

  /** Puts the page's policy on its path, and takes the callers' policies off it. */
  static PathPolicy place(PathPolicy paths, RateLimitProperties properties) {
    Route route = route(properties);
    if (route == null) {
      return paths;
    } else if (UsageView.isOwnPolicy(paths.policy().name())) {
      return new PathPolicy(paths.policy(), List.of(route), List.of(), List.of(), paths.phase());
    }
    return paths.phase() != PathPolicy.Phase.AFTER_AUTHENTICATION
        ? paths
        : new PathPolicy(
            paths.policy(),
            paths.paths(),
            Lists.concat(paths.excluded(), List.of(route)),
            paths.costs(),
            paths.phase());
  }
}
