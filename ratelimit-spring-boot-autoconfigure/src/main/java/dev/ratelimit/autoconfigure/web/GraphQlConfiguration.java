package dev.ratelimit.autoconfigure.web;

import dev.ratelimit.aop.LimitedMethods;
import dev.ratelimit.web.graphql.BlockingResolvers;
import dev.ratelimit.web.graphql.RefusalErrors;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.graphql.execution.DataFetcherExceptionResolver;

/** Refusals and blocking resolvers, where Spring GraphQL is present. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(DataFetcherExceptionResolver.class)
public class GraphQlConfiguration {

  @Bean("dev.ratelimit.rateLimitGraphQlErrors")
  RefusalErrors rateLimitGraphQlErrors(ApplicationContext context) {
    return new RefusalErrors(context);
  }

  @Bean("dev.ratelimit.rateLimitBlockingResolvers")
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  static BlockingResolvers rateLimitBlockingResolvers(LimitedMethods methods) {
    return new BlockingResolvers(methods::kindOf);
  }
}
