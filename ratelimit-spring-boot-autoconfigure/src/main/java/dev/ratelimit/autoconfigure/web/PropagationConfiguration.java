package dev.ratelimit.autoconfigure.web;

import dev.ratelimit.aop.CoroutineAdvisor;
import dev.ratelimit.aop.LimitedMethods;
import dev.ratelimit.threads.ReactorPropagation;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.RequestScopeAccessor;
import dev.ratelimit.threads.ResultKind;
import dev.ratelimit.threads.TaskExecutors;
import io.micrometer.context.ContextRegistry;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** Makes the caller follow its request across threads. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
public class PropagationConfiguration {

  @Bean("dev.ratelimit.rateLimitTaskExecutors")
  static TaskExecutors rateLimitTaskExecutors() {
    return new TaskExecutors();
  }

  @Bean("dev.ratelimit.rateLimitPropagation")
  SmartInitializingSingleton rateLimitPropagation(
      LimitedMethods methods, RequestScope.Finder requests, Environment environment) {
    return () -> {
      ContextRegistry.getInstance().registerThreadLocalAccessor(new RequestScopeAccessor());
      methods.readBeansNotYetCreated();
      // Binding threads slows Reactor down, so it is on only where an annotated service needs it.
      if (ResultKind.REACTOR_PRESENT
          && !environment.containsProperty("spring.reactor.context-propagation")
          && methods.kindsOfServices().stream()
              .anyMatch(kind -> !kind.hasContext() || !requests.isReactive())) {
        ReactorPropagation.enableAutomaticPropagation();
      }
    };
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "kotlinx.coroutines.reactor.MonoKt")
  static class Coroutines {

    @Bean("dev.ratelimit.rateLimitCoroutineAdvisor")
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static CoroutineAdvisor rateLimitCoroutineAdvisor(ConfigurableListableBeanFactory beans) {
      return new CoroutineAdvisor(beans);
    }
  }
}
