package dev.ratelimit.autoconfigure;

import dev.ratelimit.aop.ChargeBeforeAsync;
import dev.ratelimit.aop.LimitedMethods;
import dev.ratelimit.aop.RateLimitAdvisor;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.type.AnnotationMetadata;

/** The proxies for annotated beans, on plain Spring AOP: no AspectJ weaver is needed. */
@Configuration(proxyBeanMethods = false)
@Import(AopConfiguration.AutoProxying.class)
class AopConfiguration {

  @Bean("dev.ratelimit.rateLimitedMethods")
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static LimitedMethods rateLimitedMethods(ConfigurableListableBeanFactory beans) {
    return new LimitedMethods(beans);
  }

  @Bean("dev.ratelimit.rateLimitAdvisor")
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static RateLimitAdvisor rateLimitAdvisor(LimitedMethods methods, BeanFactory beans) {
    return new RateLimitAdvisor(methods, beans);
  }

  @Bean("dev.ratelimit.rateLimitBeforeAsync")
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ChargeBeforeAsync rateLimitBeforeAsync(LimitedMethods methods, BeanFactory beans) {
    return new ChargeBeforeAsync(methods, beans);
  }

  /** Keeps the annotation working under {@code spring.aop.auto=false}. */
  static class AutoProxying implements ImportBeanDefinitionRegistrar {
    @Override
    public void registerBeanDefinitions(
        AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
      AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
    }
  }
}
