package dev.ratelimit.aop;

import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;

/**
 * Charges an {@code @Async} method on its caller's thread. Spring runs {@code @Async} before all
 * other advice. On the executor's thread the caller would be unknown, and a refusal would not reach
 * it.
 */
public record ChargeBeforeAsync(LimitedMethods methods, BeanFactory beans)
    implements BeanPostProcessor {

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof Advised proxy
        && !proxy.isFrozen()
        && methods.readAll(AopUtils.getTargetClass(bean))) {
      for (Advisor advisor : proxy.getAdvisors()) {
        if (advisor instanceof AsyncAnnotationAdvisor async) {
          proxy.addAdvisor(
              0,
              new DefaultPointcutAdvisor(
                  async.getPointcut(), new RateLimitInterceptor(methods, beans, true)));
        }
      }
    }
    return bean;
  }
}
