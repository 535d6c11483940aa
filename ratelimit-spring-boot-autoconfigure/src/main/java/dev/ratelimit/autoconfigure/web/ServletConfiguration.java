package dev.ratelimit.autoconfigure.web;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.RejectionHandler;
import dev.ratelimit.aop.LimitedMethods;
import dev.ratelimit.autoconfigure.settings.Settings;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.web.ControllerMethods;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.login.SecurityFilters;
import dev.ratelimit.web.response.GuardedRejectionHandler;
import dev.ratelimit.web.servlet.Controllers;
import dev.ratelimit.web.servlet.RateLimitFilter;
import dev.ratelimit.web.servlet.RefusalCors;
import dev.ratelimit.web.servlet.RefusalWriter;
import dev.ratelimit.web.servlet.ServletExchanges;
import dev.ratelimit.web.servlet.container.JettyPeer;
import dev.ratelimit.web.servlet.container.TomcatPeerValve;
import dev.ratelimit.web.servlet.container.TomcatThreads;
import dev.ratelimit.web.servlet.form.Parameters;
import dev.ratelimit.web.servlet.mvc.MvcControllers;
import dev.ratelimit.web.servlet.mvc.RefusalResolver;
import dev.ratelimit.web.servlet.security.ServletLogins;
import dev.ratelimit.web.servlet.security.ServletSecurityFilters;
import dev.ratelimit.web.servlet.websocket.ServerEndpoints;
import dev.ratelimit.web.servlet.websocket.StompUsers;
import dev.ratelimit.web.servlet.websocket.WebSocketAdapter;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.websocket.server.ServerEndpoint;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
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
import org.springframework.messaging.support.ExecutorSubscribableChannel;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.socket.server.support.WebSocketHttpRequestHandler;

/** The filters, and what they share with annotated methods. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
public class ServletConfiguration {

  private static final int SECURITY_ORDER = -100;

  /** Leaves room for an application's own authentication filter after Spring Security's. */
  private static final int AFTER_SECURITY = 10;

  @Bean("dev.ratelimit.rateLimitExchanges")
  ServletExchanges rateLimitExchanges(
      WebRules rules, Controllers controllers, PolicyRegistry policies, Environment environment) {
    return new ServletExchanges(
        rules,
        controllers,
        new Parameters(ServerFormLimits.read(environment), policies::countsAParameter),
        policies);
  }

  @Bean("dev.ratelimit.rateLimitRefusalWriter")
  RefusalWriter rateLimitRefusalWriter(
      ServletExchanges exchanges,
      Controllers controllers,
      ObjectProvider<RejectionHandler> handler,
      ApplicationContext context) {
    return new RefusalWriter(
        exchanges,
        controllers,
        new RefusalCors(context, controllers),
        GuardedRejectionHandler.around(handler.getIfAvailable()));
  }

  @Bean("dev.ratelimit.rateLimitAttemptFilter")
  FilterRegistrationBean<RateLimitFilter> rateLimitAttemptFilter(
      ServletExchanges exchanges, RefusalWriter refusals, Environment environment) {
    FilterRegistrationBean<RateLimitFilter> registration =
        register(new RateLimitFilter(exchanges, refusals, true), securityOrder(environment) - 1);
    // It charges nothing for an asynchronous dispatch, but must see one fail.
    registration.setDispatcherTypes(DispatcherType.REQUEST, DispatcherType.ASYNC);
    return registration;
  }

  @Bean("dev.ratelimit.rateLimitFilter")
  FilterRegistrationBean<RateLimitFilter> rateLimitFilter(
      ServletExchanges exchanges, RefusalWriter refusals, Environment environment) {
    return register(
        new RateLimitFilter(exchanges, refusals, false),
        securityOrder(environment) + AFTER_SECURITY);
  }

  @Bean("dev.ratelimit.rateLimitBasePaths")
  BasePaths rateLimitBasePaths(Environment environment) {
    return BasePaths.ofServlets(environment);
  }

  @Bean("dev.ratelimit.rateLimitWithoutControllers")
  @ConditionalOnMissingClass("org.springframework.web.servlet.DispatcherServlet")
  Controllers rateLimitWithoutControllers() {
    return new Controllers() {};
  }

  private static long securityOrder(Environment environment) {
    return environment.getProperty("spring.security.filter.order", Integer.class, SECURITY_ORDER);
  }

  private static <F extends Filter> FilterRegistrationBean<F> register(F filter, long order) {
    FilterRegistrationBean<F> registration = new FilterRegistrationBean<>(filter);
    // Forwards, error pages and async dispatches belong to a request that is already charged.
    registration.setDispatcherTypes(DispatcherType.REQUEST);
    registration.setOrder((int) Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, order)));
    return registration;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(SecurityFilterChain.class)
  static class WithSecurity {

    @Bean("dev.ratelimit.rateLimitLoginFilter")
    FilterRegistrationBean<ServletLogins> rateLimitLoginFilter(
        WebRules rules, ServletExchanges exchanges, Environment environment) {
      return register(new ServletLogins(rules, exchanges), securityOrder(environment) - 1);
    }

    @Bean("dev.ratelimit.rateLimitSecurityFilters")
    SecurityFilters rateLimitSecurityFilters(
        ApplicationContext context, FilterRegistrationBean<ServletLogins> logins) {
      return new ServletSecurityFilters(context, requireNonNull(logins.getFilter()));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(TomcatConnectorCustomizer.class)
  static class OnTomcat {

    @Bean("dev.ratelimit.rateLimitTomcatThreads")
    TomcatThreads rateLimitTomcatThreads() {
      return new TomcatThreads();
    }

    @Bean("dev.ratelimit.rateLimitTomcatConnectors")
    TomcatConnectorCustomizer rateLimitTomcatConnectors(TomcatThreads threads) {
      return threads::manage;
    }

    @Bean("dev.ratelimit.rateLimitTomcatPeer")
    TomcatContextCustomizer rateLimitTomcatPeer() {
      return TomcatPeerValve::install;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(JettyServerCustomizer.class)
  static class OnJetty {
    @Bean("dev.ratelimit.rateLimitJettyPeer")
    JettyServerCustomizer rateLimitJettyPeer() {
      return JettyPeer::install;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(DispatcherServlet.class)
  static class Mvc {

    @Bean("dev.ratelimit.rateLimitControllers")
    Controllers rateLimitControllers(ApplicationContext context, LimitedMethods methods) {
      return new MvcControllers(context, methods);
    }

    @Bean("dev.ratelimit.rateLimitControllerMethods")
    ControllerMethods.Finder rateLimitControllerMethods(ApplicationContext context) {
      return () -> MvcControllers.methods(context);
    }

    @Bean("dev.ratelimit.rateLimitRefusalResolver")
    RefusalResolver rateLimitRefusalResolver(RefusalWriter refusals) {
      return new RefusalResolver(refusals);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({DispatcherServlet.class, WebSocketHttpRequestHandler.class})
  static class WebSockets {

    @Bean("dev.ratelimit.rateLimitWebSocketAdapter")
    WebSocketAdapter rateLimitWebSocketAdapter(ServletExchanges exchanges) {
      return new WebSocketAdapter(exchanges);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(ServerEndpoint.class)
  static class JakartaWebSockets {

    @Bean("dev.ratelimit.rateLimitServerEndpoints")
    SmartInitializingSingleton rateLimitServerEndpoints(
        ApplicationContext context, Settings settings) {
      return () -> ServerEndpoints.requireNoConcurrencyLimit(context, settings.pathPolicies());
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass({ExecutorSubscribableChannel.class, WebSocketHttpRequestHandler.class})
  static class Stomp {

    @Bean("dev.ratelimit.rateLimitStompUsers")
    static StompUsers rateLimitStompUsers() {
      return new StompUsers();
    }
  }
}
