package dev.ratelimit.autoconfigure;

import dev.ratelimit.autoconfigure.sideeffects.RedisHealth;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Keeps the limiter's Redis out of Boot's health indicator, also when limiting is off. */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.annotation.Endpoint")
public final class RedisHealthAutoConfiguration {

  RedisHealthAutoConfiguration() {}

  @Bean("dev.ratelimit.rateLimitRedisHealth")
  RedisHealth rateLimitRedisHealth(ConfigurableListableBeanFactory beans, Environment environment) {
    return new RedisHealth(beans, environment, RedisChoice.OWN_FACTORY);
  }
}
