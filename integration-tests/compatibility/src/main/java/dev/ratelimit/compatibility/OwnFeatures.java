package dev.ratelimit.compatibility;

import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** A cache, a repository and a bean name, all of which the starter must leave alone. */
@Configuration(proxyBeanMethods = false)
@EnableCaching
class OwnFeatures {

  @Bean
  SmartInitializingSingleton rateLimiter(CacheManager caches, Orders unused) {
    return () ->
        LogFactory.getLog(OwnFeatures.class)
            .info("Caching in " + caches.getClass().getSimpleName());
  }
}
