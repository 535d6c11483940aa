package dev.ratelimit.autoconfigure.web;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.autoconfigure.settings.UsagePathSettings;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.web.UsagePage;
import dev.ratelimit.web.reactive.UsageWebFilter;
import dev.ratelimit.web.servlet.Controllers;
import dev.ratelimit.web.servlet.RefusalCors;
import dev.ratelimit.web.servlet.ServletExchanges;
import dev.ratelimit.web.servlet.UsageFilter;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** The page on which callers see their own usage. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
@Conditional(UsagePathConfiguration.PathIsSet.class)
public class UsagePathConfiguration {

  @Bean("dev.ratelimit.rateLimitUsagePage")
  UsagePage rateLimitUsagePage(Settings settings, PolicyRegistry policies, Engine engine) {
    return new UsagePage(
        requireNonNull(UsagePathSettings.route(settings.properties())),
        policies,
        engine.admin().usage());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
  static class OnServlets {

    /** It comes last, so that the application's own filters for CORS and authentication apply. */
    @Bean("dev.ratelimit.rateLimitUsageFilter")
    FilterRegistrationBean<UsageFilter> rateLimitUsageFilter(
        ServletExchanges exchanges,
        Controllers controllers,
        UsagePage page,
        ApplicationContext context) {
      return new FilterRegistrationBean<>(
          new UsageFilter(exchanges, new RefusalCors(context, controllers), page));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  static class OnWebFlux {

    @Bean("dev.ratelimit.rateLimitUsageFilter")
    UsageWebFilter rateLimitUsageFilter(
        ApplicationContext context, UsagePage page, ReactorBridge bridge) {
      return new UsageWebFilter(context, page, bridge);
    }
  }

  static class PathIsSet implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return StringUtils.hasText(context.getEnvironment().getProperty("ratelimit.usage-path"));
    }
  }
}
