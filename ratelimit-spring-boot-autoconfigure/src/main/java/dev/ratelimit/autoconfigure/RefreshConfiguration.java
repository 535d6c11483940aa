package dev.ratelimit.autoconfigure;

import dev.ratelimit.autoconfigure.settings.SettingsInForce;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Follows Spring Cloud's refresh, where the application has it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(EnvironmentChangeEvent.class)
class RefreshConfiguration {

  /** Rereads the settings on any change, since a placeholder can tie a limit to any property. */
  @Bean("dev.ratelimit.rateLimitRefresh")
  ApplicationListener<EnvironmentChangeEvent> rateLimitRefresh(
      SettingsInForce settings, Environment environment) {
    return event -> {
      if (!event.getKeys().isEmpty()) {
        settings.reread(environment);
      }
    };
  }
}
