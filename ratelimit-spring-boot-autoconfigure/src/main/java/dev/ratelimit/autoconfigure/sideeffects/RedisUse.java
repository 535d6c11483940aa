package dev.ratelimit.autoconfigure.sideeffects;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.util.ReflectionUtils;

/** Tells whether anything but the limiter uses Redis, once the singletons have been created. */
final class RedisUse {

  private static final String REDIS = "org.springframework.data.redis.";

  private final Beans beans;

  RedisUse(Beans beans) {
    this.beans = beans;
  }

  static boolean isTemplate(Class<?> type) {
    return RedisOperations.class.isAssignableFrom(type)
        // By name, because these need Reactor.
        || type.getName().startsWith(REDIS + "core.Reactive");
  }

  boolean exists() {
    return hasDependents() || beans.ofApplication().anyMatch(this::declaresUse);
  }

  private boolean hasDependents() {
    Deque<String> toVisit = new ArrayDeque<>(beans.ofType(RedisConnectionFactory.class));
    Set<String> seen = new HashSet<>(toVisit);
    while (!toVisit.isEmpty()) {
      for (String user : beans.factory().getDependentBeans(toVisit.pop())) {
        if (!beans.factory().containsBean(user) || isIgnored(user)) {
          continue;
        }
        if (!isMadeWhetherUsedOrNot(user)) {
          return true;
        }
        if (seen.add(user)) {
          toVisit.add(user);
        }
      }
    }
    return false;
  }

  private boolean isIgnored(String name) {
    String origin = beans.origin(name);
    // After AOT processing, a bean that only looks the factory up depends on it too.
    return Beans.isOurConfiguration(origin)
        || (origin.startsWith("org.springframework.boot.") && origin.contains("Health"))
        || (origin.startsWith("org.springframework.cloud.gateway.")
            && beans.factory().getBeanDefinition(name).getRole() == BeanDefinition.ROLE_SUPPORT);
  }

  /** Spring makes templates, adapters and a listener container for any application. */
  private boolean isMadeWhetherUsedOrNot(String name) {
    String type = beans.type(name).getName();
    return !Beans.isApplicationClass(beans.origin(name))
        && type.startsWith(REDIS)
        && !type.contains(".cache.")
        && !type.contains(".repository.");
  }

  /** Finds the uses that leave no dependency behind: lazy beans, providers and listener methods. */
  private boolean declaresUse(String name) {
    Class<?> type = beans.type(name);
    return !RedisConnectionFactory.class.isAssignableFrom(type)
        && (beans.takes(
                name,
                taken -> isTemplate(taken) || RedisConnectionFactory.class.isAssignableFrom(taken))
            || listens(type));
  }

  private static boolean listens(Class<?> type) {
    try {
      return Stream.of(ReflectionUtils.getAllDeclaredMethods(type))
          .flatMap(method -> Stream.of(method.getAnnotations()))
          .anyMatch(
              annotation ->
                  annotation.annotationType().getName().startsWith(REDIS + "annotation."));
    } catch (IllegalStateException e) {
      // The class refers to an optional dependency, so Spring cannot find its listeners either.
      return false;
    }
  }
}
