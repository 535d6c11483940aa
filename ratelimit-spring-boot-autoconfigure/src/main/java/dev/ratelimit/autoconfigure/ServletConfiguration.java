package dev.ratelimit.autoconfigure;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.aop.LimitedMethods;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.ListedCallers;
import dev.ratelimit.engine.WaitingRoom;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.web.ApiKeys;
import dev.ratelimit.web.Callers;
import dev.ratelimit.web.ClientAddresses;
import dev.ratelimit.web.PrincipalTiers;
import dev.ratelimit.web.ProblemBody;
import dev.ratelimit.web.RateLimitHeaders;
import dev.ratelimit.web.ResolvedApiKeys;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.servlet.Controllers;
import dev.ratelimit.web.servlet.JettyPeer;
import dev.ratelimit.web.servlet.MvcControllers;
import dev.ratelimit.web.servlet.RateLimitFilter;
import dev.ratelimit.web.servlet.RefusalCors;
import dev.ratelimit.web.servlet.RefusalResolver;
import dev.ratelimit.web.servlet.RefusalWriter;
import dev.ratelimit.web.servlet.ServletExchanges;
import dev.ratelimit.web.servlet.TomcatPeerValve;
import dev.ratelimit.web.servlet.TomcatThreads;
import jakarta.servlet.DispatcherType;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.jetty.JettyServerCustomizer;
import org.springframework.boot.tomcat.TomcatConnectorCustomizer;
import org.springframework.boot.tomcat.TomcatContextCustomizer;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.web.servlet.DispatcherServlet;

/** The filters, and what they share with annotated methods. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
class ServletConfiguration {

  private static final int SECURITY_ORDER = -100;

  /** Leaves room for an application's own authentication filter after Spring Security's. */
  private static final int AFTER_SECURITY = 10;

  private static final int MAX_LOOKUP_COUNTS = 50_000;

  @Bean
  ServletExchanges rateLimitExchanges(
      Settings settings,
      Engine engine,
      Controllers controllers,
      ObjectProvider<CallerResolver> callerResolver,
      ObjectProvider<ApiKeyResolver> apiKeyResolver,
      ObjectProvider<FreeRoutes> freeRoutes,
      ObjectProvider<MicroClock> clocks,
      ObjectProvider<WaitingRoom.ThreadPool> threads) {
    MicroClock clock = clocks.getIfAvailable(() -> MicroClock.SYSTEM);
    RateLimitProperties properties = settings.properties();
    ApiKeyResolver keys = apiKeyResolver.getIfAvailable();
    CallerResolver resolver = callerResolver.getIfAvailable();
    boolean withResolver = resolver != null || keys != null;
    Callers callers =
        new Callers(
            resolver,
            new ApiKeys(
                properties.apiKeyHeader(),
                settings.apiKeys(),
                keys == null
                    ? null
                    : new ResolvedApiKeys(
                        keys,
                        properties.apiKeyCacheTtl(),
                        clock,
                        new MemoryStore(clock, MAX_LOOKUP_COUNTS),
                        threads.getIfAvailable())),
            new PrincipalTiers(settings.policies().tiers(), properties.tierClaim()),
            new ClientAddresses(
                settings.trustedProxies(),
                settings.exempt().addresses(),
                settings.blocked().addresses()),
            new ListedCallers(
                settings.exempt().subjects(withResolver),
                settings.blocked().subjects(withResolver),
                settings.policies().tiers()));
    WebRules rules =
        new WebRules(
            engine,
            callers,
            new RateLimitHeaders(settings.headers(), settings.policies(), clock),
            settings.pathPolicies(),
            () -> freeRoutes.getIfAvailable(() -> List::of).get());
    return new ServletExchanges(rules, controllers);
  }

  @Bean
  RefusalWriter rateLimitRefusalWriter(
      ServletExchanges exchanges,
      Controllers controllers,
      ObjectProvider<RejectionHandler> handler,
      ApplicationContext context) {
    return new RefusalWriter(
        exchanges,
        controllers,
        new RefusalCors(context, controllers),
        handler.getIfAvailable(ProblemBody::new));
  }

  @Bean
  FilterRegistrationBean<RateLimitFilter> rateLimitAttemptFilter(
      ServletExchanges exchanges, RefusalWriter refusals, Environment environment) {
    return register(new RateLimitFilter(exchanges, refusals, true), securityOrder(environment) - 1);
  }

  @Bean
  FilterRegistrationBean<RateLimitFilter> rateLimitFilter(
      ServletExchanges exchanges, RefusalWriter refusals, Environment environment) {
    return register(
        new RateLimitFilter(exchanges, refusals, false),
        securityOrder(environment) + AFTER_SECURITY);
  }

  @Bean
  @ConditionalOnMissingClass("org.springframework.web.servlet.DispatcherServlet")
  Controllers rateLimitWithoutControllers() {
    return new Controllers() {};
  }

  private static long securityOrder(Environment environment) {
    return environment.getProperty("spring.security.filter.order", Integer.class, SECURITY_ORDER);
  }

  private static FilterRegistrationBean<RateLimitFilter> register(
      RateLimitFilter filter, long order) {
    FilterRegistrationBean<RateLimitFilter> registration = new FilterRegistrationBean<>(filter);
    // Forwards, error pages and async dispatches belong to a request that has paid.
    registration.setDispatcherTypes(DispatcherType.REQUEST);
    registration.setOrder((int) Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, order)));
    return registration;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(TomcatConnectorCustomizer.class)
  static class OnTomcat {

    @Bean
    TomcatThreads rateLimitTomcatThreads() {
      return new TomcatThreads();
    }

    @Bean
    TomcatConnectorCustomizer rateLimitTomcatConnectors(TomcatThreads threads) {
      return threads::manage;
    }

    @Bean
    TomcatContextCustomizer rateLimitTomcatPeer() {
      return TomcatPeerValve::install;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(JettyServerCustomizer.class)
  static class OnJetty {
    @Bean
    JettyServerCustomizer rateLimitJettyPeer() {
      return JettyPeer::install;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(DispatcherServlet.class)
  static class Mvc {

    @Bean
    Controllers rateLimitControllers(ApplicationContext context, LimitedMethods methods) {
      return new MvcControllers(context, methods);
    }

    @Bean
    RefusalResolver rateLimitRefusalResolver(RefusalWriter refusals) {
      return new RefusalResolver(refusals);
    }
  }
}
