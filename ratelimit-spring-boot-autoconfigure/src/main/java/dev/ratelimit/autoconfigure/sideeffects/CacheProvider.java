package dev.ratelimit.autoconfigure.sideeffects;

import java.util.List;
import java.util.Locale;

/**
 * Boot's cache providers from Redis down, in Boot's order of preference, with the types that
 * indicate each.
 */
enum CacheProvider {
  REDIS(
      "Redis",
      "org.springframework.data.redis.cache.RedisCacheManager",
      "org.springframework.data.redis.cache.RedisCacheConfiguration",
      "org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer",
      "org.springframework.boot.autoconfigure.cache.RedisCacheManagerBuilderCustomizer"),
  CACHE2K("Cache2k", "org.cache2k.extra.spring.SpringCache2kCacheManager"),
  CAFFEINE(
      "Caffeine",
      "org.springframework.cache.caffeine.CaffeineCacheManager",
      "com.github.benmanes.caffeine.cache.Caffeine",
      "com.github.benmanes.caffeine.cache.CaffeineSpec",
      "com.github.benmanes.caffeine.cache.CacheLoader"),
  SIMPLE("Simple", "org.springframework.cache.concurrent.ConcurrentMapCacheManager");

  private final String title;
  private final String manager;

  @SuppressWarnings("ImmutableEnumChecker")
  private final List<String> configuringTypes;

  CacheProvider(String title, String manager, String... configuringTypes) {
    this.title = title;
    this.manager = manager;
    this.configuringTypes = List.of(configuringTypes);
  }

  /** Returns its value for {@code spring.cache.type}. */
  String type() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns the simple name of Boot's configuration class for it. */
  String configuration() {
    return title + "CacheConfiguration";
  }

  String manager() {
    return manager;
  }

  /** Returns the types of the beans that Boot applies to this provider alone. */
  List<String> configuringTypes() {
    return configuringTypes;
  }
}
