package dev.ratelimit.autoconfigure;

import dev.ratelimit.autoconfigure.settings.RateLimitProperties.StoreType;
import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.autoconfigure.settings.SettingsInForce;
import dev.ratelimit.outbound.ApacheClientHook;
import dev.ratelimit.outbound.ClientRoutes;
import dev.ratelimit.outbound.LimitingFilter;
import dev.ratelimit.outbound.LimitingInterceptor;
import dev.ratelimit.outbound.OutboundClients;
import dev.ratelimit.outbound.RestClientHook;
import dev.ratelimit.outbound.RestTemplateHook;
import dev.ratelimit.outbound.WebClientHook;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.support.InvalidSettingException;
import java.util.stream.StreamSupport;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.restclient.RestClientCustomizer;
import org.springframework.boot.restclient.RestTemplateCustomizer;
import org.springframework.boot.webclient.WebClientCustomizer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;

/**
 * Limits on calls to other APIs. None of this exists without {@code ratelimit.clients}. When
 * limiting is off, the interceptor and the filter are still beans, and pass every call on.
 */
@Configuration(proxyBeanMethods = false)
@Conditional(OutboundConfiguration.HasClients.class)
class OutboundConfiguration {

  static final String WEB_CLIENT = "org.springframework.web.reactive.function.client.WebClient";

  private static final String CLIENTS = "dev.ratelimit.rateLimitOutboundClients";

  @Bean(CLIENTS)
  OutboundClients rateLimitOutboundClients(
      ObjectProvider<Settings> settings, ObjectProvider<Engine> engine) {
    return new OutboundClients(routes(settings), SingletonSupplier.of(() -> engine.getObject()));
  }

  @Bean("dev.ratelimit.rateLimitOutboundClientActivation")
  SmartInitializingSingleton rateLimitOutboundClientActivation(
      OutboundClients clients, ObjectProvider<Settings> settings) {
    return () -> clients.switchTo(routes(settings));
  }

  @Bean("dev.ratelimit.outboundRateLimitInterceptor")
  @Fallback
  LimitingInterceptor outboundRateLimitInterceptor(OutboundClients clients) {
    return new LimitingInterceptor(clients);
  }

  @Bean("dev.ratelimit.rateLimitRestClientHook")
  static RestClientHook rateLimitRestClientHook(ObjectProvider<LimitingInterceptor> interceptor) {
    return new RestClientHook(SingletonSupplier.of(() -> interceptor.getObject()));
  }

  @Bean("dev.ratelimit.rateLimitRestTemplateHook")
  @ConditionalOnClass(name = "org.springframework.web.client.RestTemplate")
  static RestTemplateHook rateLimitRestTemplateHook(
      ObjectProvider<LimitingInterceptor> interceptor) {
    return new RestTemplateHook(SingletonSupplier.of(() -> interceptor.getObject()));
  }

  /** Throws if the first client was added after the application's HTTP clients had been built. */
  static void requireActiveFor(Settings settings, ApplicationContext context) {
    if (!settings.clients().clients().isEmpty() && !context.containsLocalBean(CLIENTS)) {
      throw new InvalidSettingException(
          "ratelimit.clients",
          null,
          "The application started without any ratelimit.clients, so its HTTP clients cannot be limited. Restart it. With AOT, also have a client in the settings at build time.");
    }
  }

  /** Prepares a change of clients, as a {@link SettingsInForce.Part}. */
  static Runnable prepareChange(Settings next, Engine engine, ApplicationContext context) {
    requireActiveFor(next, context);
    boolean any = !next.clients().clients().isEmpty();
    if (any && next.properties().store() == StoreType.REDIS) {
      RedisChoice.requireUsable(context);
    }
    return () -> {
      if (any) {
        engine.warmUp(next.clients().policies());
      }
      if (context.containsLocalBean(CLIENTS)) {
        context.getBean(CLIENTS, OutboundClients.class).switchTo(next.clients());
      }
    };
  }

  private static ClientRoutes routes(ObjectProvider<Settings> unlessOff) {
    Settings settings = unlessOff.getIfAvailable();
    return settings == null ? ClientRoutes.NONE : settings.clients();
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = WEB_CLIENT)
  static class OnWebFlux {

    @Bean("dev.ratelimit.outboundRateLimitFilter")
    @Fallback
    LimitingFilter outboundRateLimitFilter(OutboundClients clients) {
      return new LimitingFilter(clients);
    }

    @Bean("dev.ratelimit.rateLimitWebClientHook")
    static WebClientHook rateLimitWebClientHook(ObjectProvider<LimitingFilter> filter) {
      return new WebClientHook(SingletonSupplier.of(() -> filter.getObject()));
    }
  }

  /**
   * Boot also applies its customizers to HTTP interface groups, so those only need the final step.
   */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(RestClientCustomizer.class)
  static class OnRestClient {

    @Bean("dev.ratelimit.rateLimitRestClients")
    RestClientCustomizer rateLimitRestClients(LimitingInterceptor interceptor) {
      return builder -> builder.requestInterceptor(interceptor);
    }

    @Bean("dev.ratelimit.rateLimitRestClientGroups")
    RestClientHttpServiceGroupConfigurer rateLimitRestClientGroups() {
      return groups ->
          groups.forEachClient(
              (group, builder) -> {
                RestClientHook.finish(builder);
              });
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.restclient.RestTemplateCustomizer")
  @SuppressWarnings("removal") // Applications use RestTemplate for as long as Spring has it.
  static class OnRestTemplate {

    @Bean("dev.ratelimit.rateLimitRestTemplates")
    RestTemplateCustomizer rateLimitRestTemplates(LimitingInterceptor interceptor) {
      return template -> RestTemplateHook.install(template, interceptor);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(value = WebClientCustomizer.class, name = WEB_CLIENT)
  static class OnWebClient {

    @Bean("dev.ratelimit.rateLimitWebClients")
    WebClientCustomizer rateLimitWebClients(LimitingFilter filter) {
      return builder -> builder.filter(filter);
    }

    @Bean("dev.ratelimit.rateLimitWebClientGroups")
    WebClientHttpServiceGroupConfigurer rateLimitWebClientGroups() {
      return groups ->
          groups.forEachClient(
              (group, builder) -> {
                WebClientHook.finish(builder);
              });
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = {
        "org.apache.hc.client5.http.impl.classic.HttpClients",
        "org.springframework.boot.http.client.HttpComponentsClientHttpRequestFactoryBuilder"
      })
  static class OnApacheClient {

    @Bean("dev.ratelimit.rateLimitApacheClientHook")
    static ApacheClientHook rateLimitApacheClientHook(ObjectProvider<OutboundClients> clients) {
      return new ApacheClientHook(SingletonSupplier.of(() -> clients.getObject()));
    }
  }

  static class HasClients implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      ConfigurationPropertyName clients = ConfigurationPropertyName.of("ratelimit.clients");
      return StreamSupport.stream(
              ConfigurationPropertySources.get(context.getEnvironment()).spliterator(), false)
          .anyMatch(
              source -> source.containsDescendantOf(clients) == ConfigurationPropertyState.PRESENT);
    }
  }
}
