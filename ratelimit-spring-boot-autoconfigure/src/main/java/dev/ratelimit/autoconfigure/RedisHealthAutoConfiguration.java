package dev.ratelimit.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.engine.Engine;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Keeps Boot's Redis health indicator out of an application that has Redis only for this starter.
 * There it would take every node out of service in an outage that the limiter rides out, and report
 * the memory store's missing Redis as a fault.
 */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.annotation.Endpoint")
public final class RedisHealthAutoConfiguration {

  /** By name, since those of Boot 4 and of Boot 3 have only their methods in common. */
  static final List<String> REGISTRIES =
      List.of(
          "org.springframework.boot.health.registry.HealthContributorRegistry",
          "org.springframework.boot.health.registry.ReactiveHealthContributorRegistry",
          "org.springframework.boot.actuate.health.HealthContributorRegistry",
          "org.springframework.boot.actuate.health.ReactiveHealthContributorRegistry");

  RedisHealthAutoConfiguration() {}

  @Bean
  SmartInitializingSingleton rateLimitRedisHealth(
      ConfigurableListableBeanFactory beans, Environment environment) {
    return () -> {
      if (!environment.containsProperty("management.health.redis.enabled")
          && !applicationUsesRedis(beans)) {
        ClassLoader loader = beans.getBeanClassLoader();
        REGISTRIES.stream()
            .filter(name -> ClassUtils.isPresent(name, loader))
            .forEach(name -> unregisterRedis(ClassUtils.resolveClassName(name, loader), beans));
      }
    };
  }

  private static void unregisterRedis(
      Class<?> registryType, ConfigurableListableBeanFactory beans) {
    Method unregister = ClassUtils.getMethod(registryType, "unregisterContributor", String.class);
    beans
        .getBeanProvider(registryType)
        .forEach(registry -> ReflectionUtils.invokeMethod(unregister, registry, "redis"));
  }

  private static boolean applicationUsesRedis(ConfigurableListableBeanFactory beans) {
    Deque<String> toVisit =
        new ArrayDeque<>(List.of(beans.getBeanNamesForType(RedisConnectionFactory.class)));
    Set<String> seen = new HashSet<>(toVisit);
    while (!toVisit.isEmpty()) {
      for (String user : beans.getDependentBeans(toVisit.pop())) {
        String type = requireNonNullElse(beans.getType(user), Object.class).getName();
        // After AOT processing, a bean that only looks the factory up depends on it too.
        if (type.equals(Engine.class.getName())
            || (type.startsWith("org.springframework.boot.") && type.contains("Health"))) {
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
