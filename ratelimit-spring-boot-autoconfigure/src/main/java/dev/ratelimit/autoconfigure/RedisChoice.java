package dev.ratelimit.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.autoconfigure.settings.RateLimitProperties;
import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Sha256;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Chooses the Redis connection factory and the key prefix. */
final class RedisChoice {

  /** A connection factory with this name is for limits, whatever others there are. */
  static final String OWN_FACTORY = "rateLimitRedisConnectionFactory";

  private RedisChoice() {}

  /**
   * Returns the first that exists of: the limiter's own factory, the only or primary one, Boot's,
   * and any other.
   */
  static @Nullable RedisConnectionFactory factory(ListableBeanFactory beans) {
    List<String> names = List.of(beans.getBeanNamesForType(RedisConnectionFactory.class));
    RedisConnectionFactory factory =
        names.contains(OWN_FACTORY)
            ? null
            : beans.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
    if (factory == null && !names.isEmpty()) {
      String name =
          Stream.of(OWN_FACTORY, "redisConnectionFactory")
              .filter(names::contains)
              .findFirst()
              .orElse(names.get(0));
      factory = beans.getBean(name, RedisConnectionFactory.class);
    }
    return factory;
  }

  static void requireUsable(ListableBeanFactory beans) {
    if (factory(beans) == null) {
      throw new InvalidSettingException(
          "ratelimit.store",
          "redis",
          "There is no RedisConnectionFactory bean. Enable Boot's Redis auto-configuration, or for one node set ratelimit.store=memory.");
    }
  }

  static String keyPrefix(RateLimitProperties properties, ApplicationContext context) {
    String prefix = properties.redis().keyPrefix();
    if (!StringUtils.hasText(prefix)) {
      prefix = context.getEnvironment().getProperty("spring.application.name");
    }
    if (StringUtils.hasText(prefix)) {
      return StringUtils.trimTrailingCharacter(prefix.strip(), ':');
    }
    // Two applications without a name must not share counts, but the nodes of one application must.
    String mainClasses =
        Arrays.stream(context.getBeanNamesForAnnotation(EnableAutoConfiguration.class))
            .map(name -> ClassUtils.getUserClass(requireNonNull(context.getType(name))).getName())
            .sorted()
            .collect(Collectors.joining(","));
    return "app-" + Sha256.hex(mainClasses).substring(0, 8);
  }
}
