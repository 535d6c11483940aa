package dev.ratelimit.autoconfigure.sideeffects;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;

/** Skips Boot's scan for Redis repositories in an application that has none. */
final class RedisRepositoriesFilter implements AutoConfigurationImportFilter, BeanFactoryAware {

  private static final Set<String> SCANS =
      Set.of(
          "org.springframework.boot.data.redis.autoconfigure.DataRedisRepositoriesAutoConfiguration",
          "org.springframework.boot.autoconfigure.data.redis.RedisRepositoriesAutoConfiguration");

  private @Nullable RedisRepositories repositories;

  @Override
  public void setBeanFactory(BeanFactory factory) {
    if (factory instanceof ConfigurableListableBeanFactory beans
        && beans.getSingleton(RedisRepositories.BEAN_NAME) instanceof RedisRepositories found) {
      repositories = found;
    }
  }

  @Override
  public boolean[] match(@Nullable String[] candidates, AutoConfigurationMetadata metadata) {
    boolean[] matches = new boolean[candidates.length];
    for (int i = 0; i < candidates.length; i++) {
      String candidate = candidates[i];
      matches[i] =
          candidate == null
              || !SCANS.contains(candidate)
              || repositories == null
              || repositories.areUsed();
    }
    return matches;
  }
}
