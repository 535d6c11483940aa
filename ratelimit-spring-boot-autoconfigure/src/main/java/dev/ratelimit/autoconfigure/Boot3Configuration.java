package dev.ratelimit.autoconfigure;

import dev.ratelimit.actuate.StoreHealth;
import dev.ratelimit.outbound.LimitingFilter;
import dev.ratelimit.outbound.LimitingInterceptor;
import dev.ratelimit.outbound.RestTemplateHook;
import dev.ratelimit.web.servlet.container.JettyPeer;
import dev.ratelimit.web.servlet.container.TomcatPeerValve;
import dev.ratelimit.web.servlet.container.TomcatThreads;
import java.util.Map;
import org.apache.catalina.Context;
import org.apache.catalina.connector.Connector;
import org.eclipse.jetty.server.Server;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * The same hooks as on Boot 4, under Boot 3's names. Spring creates these factories very early to
 * learn their types, so they look other beans up only when they are called.
 */
@Configuration(proxyBeanMethods = false)
class Boot3Configuration {

  private static final String EMBEDDED = "org.springframework.boot.web.embedded.";
  static final String TOMCAT_CONNECTOR = EMBEDDED + "tomcat.TomcatConnectorCustomizer";
  static final String TOMCAT_CONTEXT = EMBEDDED + "tomcat.TomcatContextCustomizer";
  static final String JETTY_SERVER = EMBEDDED + "jetty.JettyServerCustomizer";
  static final String REST_CLIENT = "org.springframework.boot.web.client.RestClientCustomizer";
  static final String REST_TEMPLATE = "org.springframework.boot.web.client.RestTemplateCustomizer";
  static final String WEB_CLIENT =
      "org.springframework.boot.web.reactive.function.client.WebClientCustomizer";
  static final String HEALTH = "org.springframework.boot.actuate.health.Health";
  static final String HEALTH_BUILDER = HEALTH + "$Builder";
  static final String HEALTH_INDICATOR = HEALTH + "Indicator";

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication
  @ConditionalOnClass(name = {TOMCAT_CONTEXT, "org.apache.catalina.Context"})
  static class OnTomcat {

    @Bean("dev.ratelimit.rateLimitTomcatThreads")
    TomcatThreads rateLimitTomcatThreads() {
      return new TomcatThreads();
    }

    @Bean("dev.ratelimit.rateLimitTomcatConnectors")
    static Boot3Bean<?> rateLimitTomcatConnectors(ApplicationContext context) {
      return Boot3Bean.consumer(
          TOMCAT_CONNECTOR,
          Connector.class,
          connector -> context.getBean(TomcatThreads.class).manage(connector));
    }

    @Bean("dev.ratelimit.rateLimitTomcatPeer")
    static Boot3Bean<?> rateLimitTomcatPeer() {
      return Boot3Bean.consumer(TOMCAT_CONTEXT, Context.class, TomcatPeerValve::install);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication
  @ConditionalOnClass(name = {JETTY_SERVER, "org.eclipse.jetty.server.Server"})
  static class OnJetty {
    @Bean("dev.ratelimit.rateLimitJettyPeer")
    static Boot3Bean<?> rateLimitJettyPeer() {
      return Boot3Bean.consumer(JETTY_SERVER, Server.class, JettyPeer::install);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(OutboundConfiguration.HasClients.class)
  @ConditionalOnClass(name = REST_CLIENT)
  static class OnRestClient {

    @Bean("dev.ratelimit.rateLimitRestClients")
    static Boot3Bean<?> rateLimitRestClients(ApplicationContext context) {
      return Boot3Bean.consumer(
          REST_CLIENT,
          RestClient.Builder.class,
          builder -> builder.requestInterceptor(context.getBean(LimitingInterceptor.class)));
    }

    @Bean("dev.ratelimit.rateLimitRestTemplates")
    @SuppressWarnings("removal") // Applications use it for as long as Spring has it.
    static Boot3Bean<?> rateLimitRestTemplates(ApplicationContext context) {
      return Boot3Bean.consumer(
          REST_TEMPLATE,
          RestTemplate.class,
          template ->
              RestTemplateHook.install(template, context.getBean(LimitingInterceptor.class)));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(OutboundConfiguration.HasClients.class)
  @ConditionalOnClass(name = {WEB_CLIENT, OutboundConfiguration.WEB_CLIENT})
  static class OnWebClient {

    @Bean("dev.ratelimit.rateLimitWebClients")
    static Boot3Bean<?> rateLimitWebClients(ApplicationContext context) {
      return Boot3Bean.consumer(
          WEB_CLIENT,
          WebClient.Builder.class,
          builder -> builder.filter(context.getBean(LimitingFilter.class)));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = HEALTH_INDICATOR)
  @ConditionalOnExpression(
      "!('${management.health.ratelimit.enabled:${management.health.defaults.enabled:true}}'"
          + " matches '"
          + RateLimitAutoConfiguration.OFF
          + "')")
  static class Indicator {

    @Bean("dev.ratelimit.rateLimitHealthIndicator")
    static Boot3Bean<?> rateLimitHealthIndicator(ApplicationContext context) {
      return Boot3Bean.supplier(
          HEALTH_INDICATOR, () -> health(context.getBean(StoreHealth.class).report()));
    }

    private static Object health(StoreHealth.Report report) {
      Class<?> builder = Boot3Bean.load(HEALTH_BUILDER);
      try {
        Object health =
            Boot3Bean.load(HEALTH).getMethod("status", String.class).invoke(null, report.status());
        builder.getMethod("withDetails", Map.class).invoke(health, report.details());
        return builder.getMethod("build").invoke(health);
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("The class Health does not have the methods of Spring Boot 3", e);
      }
    }
  }
}
