package dev.ratelimit.aop;

import java.lang.reflect.Method;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Puts {@link RateLimitInterceptor} on the annotated methods. It does not parse their rules,
 * because it also runs during AOT processing, where settings and secrets are not available.
 */
public final class RateLimitAdvisor extends StaticMethodMatcherPointcutAdvisor {

  private static final long serialVersionUID = 1;

  /**
   * After method security (up to 600), so that a forbidden call costs nothing; before transactions
   * and caches, so that a refused one opens none and a cached one counts.
   */
  private static final int ORDER = 1_000;

  /**
   * Methods are matched by name, so that bridge methods and proxies match too. An overload without
   * an annotation also matches, and the interceptor lets it pass.
   */
  private static final ClassValue<Set<String>> ANNOTATED_NAMES =
      new ClassValue<>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
          return Annotations.annotatedMethods(ClassUtils.getUserClass(type)).stream()
              .map(Method::getName)
              .collect(Collectors.toUnmodifiableSet());
        }
      };

  public RateLimitAdvisor(LimitedMethods methods, BeanFactory beans) {
    super(new RateLimitInterceptor(methods, beans, false));
    setClassFilter(type -> !ANNOTATED_NAMES.get(type).isEmpty());
    setOrder(ORDER);
  }

  @Override
  public boolean matches(Method method, Class<?> targetClass) {
    return ANNOTATED_NAMES.get(targetClass).contains(method.getName());
  }
}
