package dev.ratelimit.aop;

import java.lang.reflect.Method;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;

/** Puts {@link RateLimitInterceptor} on the annotated methods. */
public final class RateLimitAdvisor extends StaticMethodMatcherPointcutAdvisor {

  private static final long serialVersionUID = 1;

  /**
   * After method security (up to 600), so that a forbidden call costs nothing; before transactions
   * and caches, so that a refused one opens none and a cached one counts.
   */
  private static final int ORDER = 1_000;

  private final transient LimitedMethods methods;

  public RateLimitAdvisor(LimitedMethods methods, BeanFactory beans) {
    super(new RateLimitInterceptor(methods, beans, false));
    this.methods = methods;
    setClassFilter(methods::readAll);
    setOrder(ORDER);
  }

  @Override
  public boolean matches(Method method, Class<?> targetClass) {
    return methods.rulesOf(method, targetClass) != null;
  }
}
