package dev.ratelimit.autoconfigure;

import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Warns when this starter's dependencies may have changed which cache Boot picks. */
@AutoConfiguration
public final class CacheTypeAutoConfiguration {

  CacheTypeAutoConfiguration() {}

  @Bean
  SmartInitializingSingleton rateLimitCacheTypeWarning(
      ConfigurableListableBeanFactory beans, Environment environment) {
    return () -> {
      boolean bootPickedRedis =
          beans.containsBeanDefinition("cacheManager")
              && String.valueOf(beans.getBeanDefinition("cacheManager").getFactoryBeanName())
                  .matches("org\\.springframework\\.boot\\..*\\.RedisCacheConfiguration");
      if (bootPickedRedis && !environment.containsProperty("spring.cache.type")) {
        LogFactory.getLog(CacheTypeAutoConfiguration.class)
            .warn(
                "@Cacheable uses Redis, because Spring Data Redis is on the class path; the rate limiter's starter brings it. Set spring.cache.type to redis to confirm that, or to simple or caffeine to cache in memory.");
      }
    };
  }
}
