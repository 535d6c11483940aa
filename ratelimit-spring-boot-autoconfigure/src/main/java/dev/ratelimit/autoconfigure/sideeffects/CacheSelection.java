package dev.ratelimit.autoconfigure.sideeffects;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Keeps the cache provider that the application would have without the starter.
 *
 * <p>Boot chooses first. If it chose Redis or Caffeine from the class path, the starter may be the
 * cause. That choice is then replaced by the provider that the application's settings and beans
 * indicate.
 */
final class CacheSelection {

  private static final Log log = LogFactory.getLog(CacheSelection.class);
  private static final String MANAGER = "cacheManager";

  private final Beans beans;
  private final ApplicationSettings settings;

  CacheSelection(Beans beans, ApplicationSettings settings) {
    this.beans = beans;
    this.settings = settings;
  }

  void apply() {
    String origin = beans.origin(MANAGER);
    if (!origin.matches("org\\.springframework\\.boot\\..*\\.(Redis|Caffeine)CacheConfiguration")
        || !settings.get("spring.cache.type").isEmpty()) {
      return;
    }
    String bootPackage = ClassUtils.getPackageName(origin);
    Map<CacheProvider, String> evidence = evidence(bootPackage);
    if (evidence.size() != 1) {
      throw new UnknownCacheProviderException(evidence);
    }
    CacheProvider provider = evidence.keySet().iterator().next();
    if (provider == CacheProvider.REDIS && beans.ofType(RedisConnectionFactory.class).isEmpty()) {
      // Boot passes over Redis where there is none, as in a test slice.
      provider = CacheProvider.SIMPLE;
    } else {
      log.info(
          "The cache provider is %s, because of %s. Set spring.cache.type to choose another."
              .formatted(provider.type(), evidence.get(provider)));
    }
    String configuration = bootPackage + "." + provider.configuration();
    if (!configuration.equals(origin)) {
      beans.remove(List.of(MANAGER, origin));
      register(configuration);
    }
  }

  /** Returns each provider for which there is evidence, with a description of that evidence. */
  private Map<CacheProvider, String> evidence(String bootPackage) {
    Map<CacheProvider, String> evidence = new EnumMap<>(CacheProvider.class);
    for (CacheProvider provider : CacheProvider.values()) {
      String prefix = "spring.cache." + provider.type();
      if (settings.hasAnyUnder(prefix)) {
        evidence.put(provider, "the settings under " + prefix);
      } else {
        beansFor(provider, bootPackage)
            .findFirst()
            .ifPresent(name -> evidence.put(provider, "the bean '" + name + "'"));
      }
    }
    if (beans.load(CacheProvider.CACHE2K.manager()) != null) {
      evidence.putIfAbsent(CacheProvider.CACHE2K, "cache2k on the class path");
    }
    if (evidence.isEmpty()) {
      beans.ofType(CachingConfigurer.class).stream()
          .filter(this::replacesBootsManager)
          .findFirst()
          .ifPresent(
              name ->
                  evidence.put(
                      CacheProvider.SIMPLE, "the caches that the bean '" + name + "' supplies"));
    } else if (!settings.hasAnyUnder("spring.cache.caffeine")
        && evidence.containsKey(CacheProvider.CAFFEINE)) {
      // Caffeine's types also serve caches that are made by hand, beside a @Cacheable on Redis.
      beans
          .ofApplication()
          .filter(name -> beans.takes(name, RedisUse::isTemplate))
          .findFirst()
          .ifPresent(
              name ->
                  evidence.putIfAbsent(
                      CacheProvider.REDIS, "the use of Redis in the bean '" + name + "'"));
    }
    return evidence;
  }

  /**
   * Returns the beans that configure this provider, customize its manager or take that by its type.
   */
  private Stream<String> beansFor(CacheProvider provider, String bootPackage) {
    Class<?> customizer = requireNonNull(beans.load(bootPackage + ".CacheManagerCustomizer"));
    Predicate<Class<?>> isManager = type -> type.getName().equals(provider.manager());
    return Stream.of(
            provider.configuringTypes().stream().flatMap(type -> beans.ofType(type).stream()),
            beans.ofType(customizer).stream()
                .filter(
                    name ->
                        isManager.test(
                            beans.genericType(name).as(customizer).getGeneric().toClass())),
            beans.ofApplication().filter(name -> beans.takes(name, isManager)))
        .flatMap(names -> names);
  }

  private boolean replacesBootsManager(String configurer) {
    return !beans.takes(configurer, CacheManager.class::isAssignableFrom)
        && Stream.of("cacheManager", "cacheResolver")
            .map(method -> ClassUtils.getMethodIfAvailable(beans.type(configurer), method))
            .anyMatch(
                method -> method != null && method.getDeclaringClass() != CachingConfigurer.class);
  }

  /** Registers Boot's own configuration, so that the manager is the same as without the starter. */
  private void register(String configuration) {
    beans
        .registry()
        .registerBeanDefinition(
            configuration, new RootBeanDefinition(requireNonNull(beans.load(configuration))));
    RootBeanDefinition manager = new RootBeanDefinition();
    manager.setFactoryBeanName(configuration);
    manager.setUniqueFactoryMethodName(MANAGER);
    manager.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
    manager.setDestroyMethodName(AbstractBeanDefinition.INFER_METHOD);
    beans.registry().registerBeanDefinition(MANAGER, manager);
  }
}
