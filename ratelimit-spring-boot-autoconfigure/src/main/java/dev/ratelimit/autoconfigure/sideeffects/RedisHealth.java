package dev.ratelimit.autoconfigure.sideeffects;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ReflectionUtils;

/**
 * Keeps the limiter's Redis out of Boot's Redis health indicator. Otherwise an outage that the
 * limiter can survive would take every node out of service.
 *
 * <p>It runs after Boot has checked the members of health groups, and before the web server starts.
 */
public final class RedisHealth implements SmartLifecycle {

  /**
   * Maps each type of health registry to its type of composite. Boot 3 and 4 have the same methods
   * on different types.
   */
  public static final Map<String, String> REGISTRIES =
      Map.of(
          "org.springframework.boot.health.registry.HealthContributorRegistry",
          "org.springframework.boot.health.contributor.CompositeHealthContributor",
          "org.springframework.boot.health.registry.ReactiveHealthContributorRegistry",
          "org.springframework.boot.health.contributor.CompositeReactiveHealthContributor",
          "org.springframework.boot.actuate.health.HealthContributorRegistry",
          "org.springframework.boot.actuate.health.CompositeHealthContributor",
          "org.springframework.boot.actuate.health.ReactiveHealthContributorRegistry",
          "org.springframework.boot.actuate.health.CompositeReactiveHealthContributor");

  private static final String REDIS = "redis";

  private final Beans beans;
  private final ApplicationSettings settings;
  private final String limitersFactory;
  private volatile boolean running;

  /** Takes the name of the limiter's own connection factory, which need not exist. */
  public RedisHealth(
      ConfigurableListableBeanFactory factory, Environment environment, String limitersFactory) {
    this.beans = new Beans(factory);
    this.settings = new ApplicationSettings(environment);
    this.limitersFactory = limitersFactory;
  }

  @Override
  public void start() {
    running = true;
    List<String> included =
        settings.healthGroups().values().stream().flatMap(List::stream).map(String::strip).toList();
    if (!beans.origin("redisHealthContributor").startsWith("org.springframework.boot.")
        || !settings.get("management.health.redis.enabled").isEmpty()
        || included.stream().anyMatch(name -> name.startsWith(REDIS + "/"))) {
      return;
    }
    boolean wanted = included.contains(REDIS) || new RedisUse(beans).exists();
    REGISTRIES.forEach(
        (registryName, compositeName) -> {
          Class<?> registryType = beans.load(registryName);
          Class<?> compositeType = beans.load(compositeName);
          if (registryType == null || compositeType == null) {
            return;
          }
          for (String name : beans.ofType(registryType)) {
            Object registry = beans.factory().getBean(name);
            Object indicator = call(registryType, registry, "unregisterContributor", REDIS);
            if (wanted && indicator != null) {
              call(
                  registryType,
                  registry,
                  "registerContributor",
                  REDIS,
                  withoutLimitersFactory(indicator, compositeType));
            }
          }
        });
  }

  /** With several connection factories, Boot's indicator has a part for each. */
  private Object withoutLimitersFactory(Object indicator, Class<?> compositeType) {
    if (!compositeType.isInstance(indicator)) {
      return indicator;
    }
    Map<String, Object> parts = new LinkedHashMap<>();
    for (String factory : beans.ofType(RedisConnectionFactory.class)) {
      Object part = call(compositeType, indicator, "getContributor", factory);
      if (part != null) {
        parts.put(factory, part);
      }
    }
    if (parts.remove(limitersFactory) == null || parts.isEmpty()) {
      return indicator;
    }
    return parts.size() == 1
        ? parts.values().iterator().next()
        : requireNonNull(call(compositeType, null, "fromMap", parts));
  }

  private static @Nullable Object call(
      Class<?> type, @Nullable Object target, String name, Object... arguments) {
    Method method =
        Stream.of(type.getMethods())
            .filter(
                candidate ->
                    candidate.getName().equals(name)
                        && candidate.getParameterCount() == arguments.length)
            .findFirst()
            .orElseThrow();
    return ReflectionUtils.invokeMethod(method, target, arguments);
  }

  @Override
  public int getPhase() {
    return Integer.MIN_VALUE;
  }

  @Override
  public void stop() {
    running = false;
  }

  @Override
  public boolean isRunning() {
    return running;
  }
}
