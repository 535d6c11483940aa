package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.autoconfigure.web.GraphQlConfiguration;
import dev.ratelimit.autoconfigure.web.OpenApiConfiguration;
import dev.ratelimit.autoconfigure.web.PropagationConfiguration;
import dev.ratelimit.autoconfigure.web.ReactiveConfiguration;
import dev.ratelimit.autoconfigure.web.ServletConfiguration;
import dev.ratelimit.autoconfigure.web.UsagePathConfiguration;
import dev.ratelimit.autoconfigure.web.WebConfiguration;
import dev.ratelimit.operations.NoOpRateLimitAdmin;
import dev.ratelimit.runtime.NoOpRateLimiter;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Configures the rate limiter from the settings under {@code ratelimit}. */
@AutoConfiguration(
    afterName = {
      "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
      "org.springframework.boot.micrometer.metrics.autoconfigure.CompositeMeterRegistryAutoConfiguration",
      // Their names in Boot 3.
      "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
      "org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration"
    })
@Import({ReactorConfiguration.class, OutboundConfiguration.class})
public final class RateLimitAutoConfiguration {

  /** The spellings of false that Boot's binder takes. */
  static final String OFF = "(?i)\\s*(false|off|no|0)\\s*";

  RateLimitAutoConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @Conditional(Off.class)
  static class Disabled {

    @Bean("dev.ratelimit.rateLimiter")
    @ConditionalOnMissingBean
    RateLimiter rateLimiter() {
      return new NoOpRateLimiter();
    }

    @Bean("dev.ratelimit.rateLimitAdmin")
    RateLimitAdmin rateLimitAdmin() {
      return new NoOpRateLimitAdmin();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(On.class)
  @Import({
    EngineConfiguration.class,
    CallerConfiguration.class,
    AopConfiguration.class,
    WebConfiguration.class,
    ServletConfiguration.class,
    ReactiveConfiguration.class,
    UsagePathConfiguration.class,
    PropagationConfiguration.class,
    GraphQlConfiguration.class,
    ActuatorConfiguration.class,
    RefreshConfiguration.class,
    OpenApiConfiguration.class,
    Boot3Configuration.class
  })
  static class Enabled {}

  /** A misspelt value counts as on, so that the binder reports it. */
  static class Off implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return context.getEnvironment().getProperty("ratelimit.enabled", "").matches(OFF);
    }
  }

  static class On extends Off {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return !super.matches(context, metadata);
    }
  }
}
