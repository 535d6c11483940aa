package dev.ratelimit.autoconfigure.web;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.web.ControllerMethods;
import dev.ratelimit.web.TokenClaims;
import dev.ratelimit.web.login.SecurityFilters;
import dev.ratelimit.web.route.PathPolicy;
import dev.ratelimit.web.route.Route;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Rejects a policy that could never count a request in this application. A policy passes if that is
 * not certain.
 */
final class PolicyCheck {

  private final SecurityFilters security;
  private final BasePaths base;
  private final Supplier<List<Route>> controllers;

  PolicyCheck(SecurityFilters security, BasePaths base, ControllerMethods.Finder methods) {
    this.security = security;
    this.base = base;
    this.controllers =
        SingletonSupplier.of(
            () ->
                methods.find().patterns().values().stream()
                    .flatMap(Set::stream)
                    .map(this::controllerRoute)
                    .toList());
  }

  /** Throws an {@link InvalidSettingException} that says what to write instead. */
  void check(Settings settings) {
    settings.policies().all().forEach(this::requireSources);
    for (PathPolicy policy : settings.pathPolicies()) {
      for (Route route : policy.paths()) {
        requireRightBase(policy, route);
        if (policy.phase() == PathPolicy.Phase.AFTER_AUTHENTICATION) {
          requireNotAnsweredBySecurity(policy, route);
        }
      }
      if (policy.phase() == PathPolicy.Phase.LOGIN) {
        requireALogin(policy);
      }
    }
  }

  private void requireSources(Policy policy) {
    List<KeyPart> key = policy.behavior().key();
    if (KeyPart.includes(key, KeyPart.Kind.CLAIM) && !TokenClaims.AVAILABLE) {
      throw invalid(
          policy,
          "key",
          key,
          "'key: claim' needs tokens that Spring Security has verified. Add its OAuth2 resource server, or identify the caller with a CallerResolver bean.");
    } else if (KeyPart.includes(key, KeyPart.Kind.USERNAME)
        && security.passwordRoutes().isEmpty()) {
      throw invalid(
          policy,
          "key",
          key,
          "'key: username' needs Spring Security's form or Basic login, and the application has neither. If a controller checks the password, count its field: 'param:username ignore-case'.");
    }
  }

  private void requireALogin(PathPolicy policy) {
    List<Route> logins = security.passwordRoutes();
    if (policy.paths().stream().noneMatch(route -> logins.stream().anyMatch(route::overlaps))) {
      throw invalid(
          policy.policy(),
          "paths",
          policy.paths(),
          "Spring Security checks passwords only at %s. Use those paths, or /** for every login. If a controller checks the password, count its field: 'param:username ignore-case'."
              .formatted(logins));
    }
  }

  private void requireNotAnsweredBySecurity(PathPolicy policy, Route route) {
    // A path without a method may be meant for the login page, unless the policy counts a form
    // field.
    boolean coversLoginPage =
        route.method() == null
            && !KeyPart.includes(policy.policy().behavior().key(), KeyPart.Kind.PARAM)
            && !security.answers("GET", route.patternText());
    if (securityAnswers(route) && !coversLoginPage) {
      throw invalid(
          policy.policy(),
          "paths",
          route,
          "Spring Security answers these requests before this policy runs, so it would never count them. Write 'key: ip' to count addresses or 'key: username' to count accounts, with limits and no tiers. Or remove the path.");
    }
  }

  private void requireRightBase(PathPolicy policy, Route route) {
    if ((base.context().isEmpty() && base.servlet().isEmpty())
        || securityAnswers(route)
        || controllers.get().stream().anyMatch(route::overlaps)) {
      return;
    }
    String path = route.patternText();
    String belowContext =
        StringUtils.startsWithIgnoreCase(path, base.context() + "/")
            ? path.substring(base.context().length())
            : path;
    for (String candidate : List.of(belowContext, base.servlet() + belowContext)) {
      Route meant = Route.limited(requireNonNullElse(route.method(), "") + " " + candidate);
      if (securityAnswers(meant)
          || controllers.get().stream()
              .anyMatch(known -> !isCatchAll(known) && meant.overlaps(known))) {
        throw invalid(
            policy.policy(),
            "paths",
            route,
            "No request has this path. Paths leave out the context path, and include spring.mvc.servlet.path. Write '%s'."
                .formatted(meant));
      }
    }
  }

  private Route controllerRoute(String pattern) {
    try {
      return Route.excluded(base.servlet() + (pattern.startsWith("/") ? pattern : "/" + pattern));
    } catch (IllegalArgumentException onlyValidAsAnAntPattern) {
      return Route.excluded(base.servlet() + "/**");
    }
  }

  /** A controller path that starts with a wildcard matches anything, so it cannot suggest a fix. */
  private boolean isCatchAll(Route controller) {
    return controller.patternText().substring(base.servlet().length()).matches("/[*{].*");
  }

  private boolean securityAnswers(Route route) {
    return !route.pattern().hasPatternSyntax()
        && security.answers(requireNonNullElse(route.method(), "POST"), route.patternText());
  }

  private static InvalidSettingException invalid(
      Policy policy, String setting, Object value, String action) {
    return new InvalidSettingException(
        "ratelimit.policies." + policy.name() + "." + setting, value, action);
  }
}
