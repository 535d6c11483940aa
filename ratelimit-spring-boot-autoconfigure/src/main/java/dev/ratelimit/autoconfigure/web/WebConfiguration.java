package dev.ratelimit.autoconfigure.web;

import dev.ratelimit.CallerResolver;
import dev.ratelimit.autoconfigure.settings.RateLimitProperties;
import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.autoconfigure.settings.SettingsInForce;
import dev.ratelimit.lookup.CallerTerms;
import dev.ratelimit.lookup.ResolvedApiKeys;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.web.ApiKeys;
import dev.ratelimit.web.Callers;
import dev.ratelimit.web.ControllerMethods;
import dev.ratelimit.web.HandlerArguments;
import dev.ratelimit.web.PathRules;
import dev.ratelimit.web.PrincipalTiers;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.login.SecurityFilters;
import dev.ratelimit.web.response.RateLimitHeaders;
import dev.ratelimit.web.route.PathPolicy;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The rules that every web stack shares. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
public class WebConfiguration {

  @Bean("dev.ratelimit.rateLimitWebRules")
  WebRules rateLimitWebRules(
      SettingsInForce inForce,
      PolicyRegistry policies,
      Engine engine,
      ObjectProvider<CallerResolver> callerResolver,
      ObjectProvider<ResolvedApiKeys> apiKeys,
      CallerTerms terms,
      ObjectProvider<UnlimitedRoutes> actuatorRoutes,
      ObjectProvider<ControllerMethods.Finder> controllers,
      ObjectProvider<MicroClock> clocks) {
    MicroClock clock = clocks.getIfAvailable(() -> MicroClock.SYSTEM);
    Settings first = inForce.get();
    CallerResolver resolver = callerResolver.getIfAvailable();
    ResolvedApiKeys resolved = apiKeys.getIfAvailable();
    WebRules rules =
        new WebRules(
            engine,
            new RateLimitHeaders(first.headers(), policies, clock),
            pathRules(first, resolver, resolved, terms),
            new HandlerArguments(() -> find(controllers)),
            () -> actuatorRoutes.getIfAvailable(() -> List::of).get());
    inForce.add(
        next -> {
          PathRules changed = pathRules(next, resolver, resolved, terms);
          return () -> rules.switchTo(changed);
        });
    return rules;
  }

  /**
   * Runs once the controllers and Spring Security's filters exist, and for each change of settings.
   */
  @Bean("dev.ratelimit.rateLimitPolicyCheck")
  SmartInitializingSingleton rateLimitPolicyCheck(
      SettingsInForce inForce,
      ObjectProvider<SecurityFilters> filters,
      ObjectProvider<BasePaths> basePaths,
      ObjectProvider<ControllerMethods.Finder> controllers) {
    return () -> {
      SecurityFilters security = filters.getIfAvailable(() -> new SecurityFilters() {});
      PolicyCheck check =
          new PolicyCheck(
              security, basePaths.getIfAvailable(() -> BasePaths.NONE), () -> find(controllers));
      SettingsInForce.Part part =
          settings -> {
            check.check(settings);
            return needsLogins(settings) ? security::watchLogins : () -> {};
          };
      part.prepare(inForce.get()).run();
      inForce.add(part);
    };
  }

  /** Spring Security's filters are left alone unless a policy depends on what they find. */
  private static boolean needsLogins(Settings settings) {
    return settings.policies().all().stream()
            .anyMatch(policy -> KeyPart.includes(policy.behavior().key(), KeyPart.Kind.USERNAME))
        || settings.pathPolicies().stream()
            .anyMatch(
                paths ->
                    paths.phase() == PathPolicy.Phase.BEFORE_AUTHENTICATION
                        && !paths.policy().behavior().countStatus().patterns().isEmpty());
  }

  private static ControllerMethods find(ObjectProvider<ControllerMethods.Finder> controllers) {
    return controllers.getIfAvailable(() -> () -> ControllerMethods.NONE).find();
  }

  private static PathRules pathRules(
      Settings settings,
      @Nullable CallerResolver resolver,
      @Nullable ResolvedApiKeys resolved,
      CallerTerms terms) {
    RateLimitProperties properties = settings.properties();
    return new PathRules(
        new Callers(
            resolver,
            new ApiKeys(properties.apiKeyHeader(), settings.apiKeys(), resolved),
            new PrincipalTiers(settings.policies().tiers(), properties.tierClaim()),
            settings.addresses(),
            settings.listed(resolver != null || resolved != null),
            terms),
        settings.pathPolicies());
  }
}
