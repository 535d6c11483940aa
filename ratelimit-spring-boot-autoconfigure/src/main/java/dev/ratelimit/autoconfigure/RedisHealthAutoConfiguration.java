package dev.ratelimit.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.health.registry.HealthContributorRegistry;
import org.springframework.boot.health.registry.ReactiveHealthContributorRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Keeps Boot's Redis health indicator out of an application that has Redis only for this starter.
 * There it would take every node out of service in an outage that the limiter rides out, and report
 * the memory store's missing Redis as a fault.
 */
@AutoConfiguration
@ConditionalOnClass(HealthContributorRegistry.class)
public final class RedisHealthAutoConfiguration {

  private static final String CONTRIBUTOR = "redis";

  RedisHealthAutoConfiguration() {}

  @Bean
  SmartInitializingSingleton rateLimitRedisHealth(
      ConfigurableListableBeanFactory beans, Environment environment) {
    return () -> {
      if (!environment.containsProperty("management.health.redis.enabled")
          && !applicationUsesRedis(beans)) {
        beans
            .getBeanProvider(HealthContributorRegistry.class)
            .forEach(all -> all.unregisterContributor(CONTRIBUTOR));
        beans
            .getBeanProvider(ReactiveHealthContributorRegistry.class)
            .forEach(all -> all.unregisterContributor(CONTRIBUTOR));
      }
    };
  }

  private static boolean applicationUsesRedis(ConfigurableListableBeanFactory beans) {
    Deque<String> toVisit =
        new ArrayDeque<>(List.of(beans.getBeanNamesForType(RedisConnectionFactory.class)));
    Set<String> seen = new HashSet<>(toVisit);
    while (!toVisit.isEmpty()) {
      for (String user : beans.getDependentBeans(toVisit.pop())) {
        String type = requireNonNullElse(beans.getType(user), Object.class).getName();
        if (type.startsWith("org.springframework.boot.") && type.contains("Health")) {
          continue;
        }
        // Boot makes templates and adapters whether or not anything uses them.
        if (!type.startsWith("org.springframework.data.redis.")
            || type.contains(".cache.")
            || type.contains(".repository.")) {
          return true;
        }
        if (seen.add(user)) {
          toVisit.add(user);
        }
      }
    }
    return false;
  }
}
