package dev.ratelimit.autoconfigure.sideeffects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import dev.ratelimit.autoconfigure.sideeffects.plain.PlainApplication;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.CacheManagerCustomizer;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The starter brings Redis and Caffeine, and neither may win Boot's choice of a cache by that. */
@ExtendWith(OutputCaptureExtension.class)
class CachingTest {

  private static final String CAFFEINE = "--spring.cache.caffeine.spec=expireAfterWrite=2s";
  private static final String REDIS = "--spring.cache.redis.time-to-live=2s";

  @EnableCaching
  static class Caching {}

  static class CaffeineBuilder {
    @Bean
    Caffeine<Object, Object> builder() {
      return Caffeine.newBuilder();
    }
  }

  static class Spec {
    @Bean
    CaffeineSpec specification() {
      return CaffeineSpec.parse("maximumSize=1");
    }
  }

  static class Loader {
    @Bean
    CacheLoader<Object, Object> load() {
      return key -> key;
    }
  }

  static class CaffeineCustomizer {
    @Bean
    CacheManagerCustomizer<CaffeineCacheManager> noNulls() {
      return manager -> manager.setAllowNullValues(false);
    }
  }

  static class SimpleCustomizer implements CacheManagerCustomizer<ConcurrentMapCacheManager> {
    @Override
    public void customize(ConcurrentMapCacheManager manager) {
      manager.setAllowNullValues(false);
    }
  }

  static class RedisDefaults {
    @Bean
    RedisCacheConfiguration defaults() {
      return RedisCacheConfiguration.defaultCacheConfig();
    }
  }

  static class RedisCustomizer {
    @Bean
    RedisCacheManagerBuilderCustomizer statistics() {
      return builder -> builder.enableStatistics();
    }
  }

  record CaffeineUser(CaffeineCacheManager manager) {}

  record RedisUser(StringRedisTemplate redis) {}

  static class OwnCache {
    @Bean
    ConcurrentMapCache prices() {
      return new ConcurrentMapCache("prices");
    }
  }

  static class OwnManager {
    @Bean
    CacheManager manager() {
      return new NoOpCacheManager();
    }
  }

  static class OwnResolver implements CachingConfigurer {
    @Bean
    @Override
    public CacheResolver cacheResolver() {
      return new SimpleCacheResolver(new NoOpCacheManager());
    }
  }

  static class OwnConfigurer implements CachingConfigurer {
    @Override
    public CacheManager cacheManager() {
      return new NoOpCacheManager();
    }
  }

  record ConfigurerOnBootsManager(ObjectProvider<CacheManager> manager)
      implements CachingConfigurer {
    @Override
    public CacheResolver cacheResolver() {
      return new SimpleCacheResolver(manager.getObject());
    }
  }

  static Stream<Arguments> beans() {
    return Stream.of(
        arguments(CaffeineBuilder.class, CaffeineCacheManager.class),
        arguments(Spec.class, CaffeineCacheManager.class),
        arguments(Loader.class, CaffeineCacheManager.class),
        arguments(CaffeineCustomizer.class, CaffeineCacheManager.class),
        arguments(CaffeineUser.class, CaffeineCacheManager.class),
        arguments(SimpleCustomizer.class, ConcurrentMapCacheManager.class),
        arguments(RedisDefaults.class, RedisCacheManager.class),
        arguments(RedisCustomizer.class, RedisCacheManager.class),
        arguments(OwnCache.class, SimpleCacheManager.class),
        arguments(OwnManager.class, NoOpCacheManager.class),
        arguments(OwnConfigurer.class, ConcurrentMapCacheManager.class));
  }

  @ParameterizedTest
  @MethodSource("beans")
  void aBeanShowsTheProvider(Class<?> bean, Class<?> manager) {
    assertThat(manager(application(bean))).isInstanceOf(manager);
  }

  @Test
  void settingsShowTheProviderAlsoWhenLimitingIsOff() {
    assertThat(manager(application(RedisUser.class), CAFFEINE))
        .isInstanceOf(CaffeineCacheManager.class);
    assertThat(manager(application(), CAFFEINE, "--ratelimit.enabled=false"))
        .isInstanceOf(CaffeineCacheManager.class);
    assertThat(manager(application(), REDIS)).isInstanceOf(RedisCacheManager.class);
  }

  @Test
  void anEnvironmentVariableShowsTheProvider() {
    StandardEnvironment environment = new StandardEnvironment();
    String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
    environment
        .getPropertySources()
        .replace(
            name,
            new SystemEnvironmentPropertySource(
                name, Map.of("SPRING_CACHE_CAFFEINE_SPEC", "maximumSize=1")));
    assertThat(manager(application().environment(environment)))
        .isInstanceOf(CaffeineCacheManager.class);
  }

  @Test
  void theTypeAndProvidersThatBootPrefersWinOverOtherSettings() {
    assertThat(manager(application(), CAFFEINE, "--spring.cache.type=redis"))
        .isInstanceOf(RedisCacheManager.class);
    assertThat(manager(application(OwnCache.class), CAFFEINE, REDIS))
        .isInstanceOf(SimpleCacheManager.class);
  }

  @Test
  void anOwnResolverNeedsNoProvider() {
    assertThat(manager(application(OwnResolver.class))).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ratelimit.enabled=true",
        "ratelimit.enabled=false",
        "spring.cache.type=",
        "spring.cache.cache-names=a"
      })
  void withoutEvidenceStartUpStopsAndNamesTheLine(String setting, CapturedOutput log) {
    assertThatThrownBy(() -> manager(application(), "--" + setting))
        .hasMessageContaining("spring.cache.type");
    assertThat(log.getAll())
        .contains(
            "APPLICATION FAILED TO START", "spring.cache.type=simple", "spring.cache.type=redis");
  }

  @Test
  void conflictingEvidenceStopsStartUp() {
    assertThatThrownBy(() -> manager(application(Spec.class), REDIS))
        .hasMessageContainingAll("'specification'", "spring.cache.redis");
  }

  @Test
  void aCaffeineBeanDoesNotMoveTheCacheOfAnApplicationThatHasRedisItself() {
    assertThatThrownBy(() -> manager(application(CaffeineBuilder.class, RedisUser.class)))
        .hasMessageContaining("spring.cache.type");
  }

  @Test
  void aResolverOnBootsManagerShowsNoProvider() {
    assertThatThrownBy(() -> manager(application(ConfigurerOnBootsManager.class)))
        .hasMessageContaining("spring.cache.type");
  }

  @ImportAutoConfiguration(CacheAutoConfiguration.class)
  static class Slice {}

  @Test
  void aSliceWithoutRedisDoesNotMoveToCaffeine() {
    assertThat(
            manager(
                new SpringApplicationBuilder(Caching.class, Slice.class, SimpleCustomizer.class)
                    .web(WebApplicationType.NONE)))
        .isInstanceOf(ConcurrentMapCacheManager.class);
  }

  private static SpringApplicationBuilder application(Class<?>... beans) {
    return PlainApplication.with(beans).sources(Caching.class);
  }

  private static CacheManager manager(SpringApplicationBuilder application, String... settings) {
    try (ConfigurableApplicationContext context = application.run(settings)) {
      return context.getBeanProvider(CacheManager.class).getIfAvailable();
    }
  }
}
