package dev.ratelimit.autoconfigure.web;

import dev.ratelimit.RejectionHandler;
import dev.ratelimit.aop.LimitedMethods;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.openapi.LimitedOperations;
import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Shows limits in the OpenAPI document, where springdoc is present. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
@ConditionalOnClass(GlobalOpenApiCustomizer.class)
public class OpenApiConfiguration {

  @Bean("dev.ratelimit.rateLimitOpenApi")
  LimitedOperations rateLimitOpenApi(
      WebRules rules,
      LimitedMethods methods,
      ObjectProvider<RejectionHandler> ownBody,
      Environment environment) {
    String servletPath = BasePaths.ofServlets(environment).servlet();
    return new LimitedOperations(rules, methods, servletPath, ownBody.getIfAvailable() == null);
  }
}
