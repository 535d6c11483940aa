package dev.ratelimit.autoconfigure.settings;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.operations.UsageView;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Lists;
import dev.ratelimit.web.route.PathPolicy;
import dev.ratelimit.web.route.Route;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code ratelimit.usage-path}. The page has its own policy, and is excluded from the other
 * policies that run after authentication.
 */
public final class UsagePathSettings {

  private static final List<String> DEFAULT_LIMITS = List.of("60/min");

  private UsagePathSettings() {}

  /** Returns null if the page is off. */
  public static @Nullable Route route(RateLimitProperties properties) {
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

  /** Adds the page's default policy, unless the application has configured one. */
  static void addPolicy(
      Map<String, RateLimitProperties.PolicySettings> written, RateLimitProperties properties) {
    if (route(properties) != null && written.keySet().stream().noneMatch(UsageView::isOwnPolicy)) {
      written.put(UsageView.POLICY, RateLimitProperties.PolicySettings.of(DEFAULT_LIMITS));
    }
  }

  /** Applies the page's policy to the usage path, and excludes that path from callers' policies. */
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
