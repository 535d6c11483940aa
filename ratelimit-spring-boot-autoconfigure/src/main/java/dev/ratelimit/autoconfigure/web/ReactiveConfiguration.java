package dev.ratelimit.autoconfigure.web;

import dev.ratelimit.CallerResolver;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.aop.LimitedMethods;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.ThreadPool;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.threads.Workers;
import dev.ratelimit.web.ControllerMethods;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.address.Arrival;
import dev.ratelimit.web.login.SecurityFilters;
import dev.ratelimit.web.reactive.Handlers;
import dev.ratelimit.web.reactive.NettyOrigins;
import dev.ratelimit.web.reactive.Origin;
import dev.ratelimit.web.reactive.RateLimitWebFilter;
import dev.ratelimit.web.reactive.RefusalWriter;
import dev.ratelimit.web.reactive.RequestLifecycle;
import dev.ratelimit.web.reactive.controller.ControllerAdapter;
import dev.ratelimit.web.reactive.controller.RefusalAdvice;
import dev.ratelimit.web.reactive.form.Forms;
import dev.ratelimit.web.reactive.security.ReactiveLogins;
import dev.ratelimit.web.reactive.security.ReactiveSecurityFilters;
import dev.ratelimit.web.reactive.websocket.WebSocketAdapter;
import dev.ratelimit.web.response.GuardedRejectionHandler;
import dev.ratelimit.web.servlet.container.Arrivals;
import dev.ratelimit.web.servlet.container.UndertowPeer;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.security.web.server.WebFilterChainProxy;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.reactive.socket.server.support.WebSocketHandlerAdapter;
import reactor.netty.http.server.HttpServerRequest;

/** The filters for WebFlux, and what they share with annotated methods. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
public class ReactiveConfiguration {

  @Bean("dev.ratelimit.rateLimitRequests")
  RequestScope.Finder rateLimitRequests() {
    return RequestScope.Finder.REACTIVE;
  }

  /** Requests wait on the limiter's threads, also on Tomcat. */
  @Bean("dev.ratelimit.rateLimitWorkers")
  @Primary
  ThreadPool rateLimitWorkers() {
    return Workers.compensating(change -> {});
  }

  @Bean("dev.ratelimit.rateLimitHandlers")
  Handlers rateLimitHandlers(ApplicationContext context, LimitedMethods methods) {
    return new Handlers(context, methods);
  }

  @Bean("dev.ratelimit.rateLimitControllerMethods")
  ControllerMethods.Finder rateLimitControllerMethods(
      ApplicationContext context, Handlers handlers) {
    return () -> handlers.controllerMethods(context);
  }

  @Bean("dev.ratelimit.rateLimitBasePaths")
  BasePaths rateLimitBasePaths(Environment environment) {
    return BasePaths.ofWebFlux(environment);
  }

  @Bean("dev.ratelimit.rateLimitRequestLifecycle")
  RequestLifecycle rateLimitRequestLifecycle(
      WebRules rules,
      Handlers handlers,
      ObjectProvider<Origin.Reader> origins,
      PolicyRegistry policies,
      ObjectProvider<CallerResolver> resolver,
      ObjectProvider<ServerCodecConfigurer> codecs) {
    return new RequestLifecycle(
        rules,
        handlers,
        origins.stream().toList(),
        new Forms(
            policies,
            resolver.getIfAvailable() != null,
            codecs.getIfUnique(ServerCodecConfigurer::create)));
  }

  @Bean("dev.ratelimit.rateLimitRefusalWriter")
  RefusalWriter rateLimitRefusalWriter(
      ApplicationContext context,
      Handlers handlers,
      ReactorBridge bridge,
      ObjectProvider<RejectionHandler> handler) {
    return new RefusalWriter(
        context, handlers, bridge, GuardedRejectionHandler.around(handler.getIfAvailable()));
  }

  @Bean("dev.ratelimit.rateLimitRefusalAdvice")
  RefusalAdvice rateLimitRefusalAdvice(RefusalWriter refusals) {
    return new RefusalAdvice(refusals);
  }

  @Bean("dev.ratelimit.rateLimitControllerAdapter")
  ControllerAdapter rateLimitControllerAdapter(
      ApplicationContext context,
      Handlers handlers,
      LimitedMethods methods,
      ReactorBridge bridge,
      RefusalWriter refusals) {
    return new ControllerAdapter(context, handlers, methods::kindOf, bridge, refusals);
  }

  @Bean("dev.ratelimit.rateLimitWebSocketAdapter")
  WebSocketAdapter rateLimitWebSocketAdapter(ObjectProvider<WebSocketHandlerAdapter> adapters) {
    return new WebSocketAdapter(
        SingletonSupplier.of(() -> adapters.orderedStream().findFirst().orElseThrow()));
  }

  @Bean("dev.ratelimit.rateLimitAttemptFilter")
  RateLimitWebFilter rateLimitAttemptFilter(
      ApplicationContext context, ReactorBridge bridge, RefusalWriter refusals) {
    return new RateLimitWebFilter(context, bridge, refusals, true);
  }

  @Bean("dev.ratelimit.rateLimitFilter")
  RateLimitWebFilter rateLimitFilter(
      ApplicationContext context, ReactorBridge bridge, RefusalWriter refusals) {
    return new RateLimitWebFilter(context, bridge, refusals, false);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(WebFilterChainProxy.class)
  static class WithSecurity {

    @Bean("dev.ratelimit.rateLimitSecurityFilters")
    SecurityFilters rateLimitSecurityFilters(ApplicationContext context, ReactorBridge bridge) {
      return new ReactiveSecurityFilters(context, new ReactiveLogins(bridge));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HttpServerRequest.class)
  static class OnNetty {
    @Bean("dev.ratelimit.rateLimitNettyOrigins")
    Origin.Reader rateLimitNettyOrigins() {
      return new NettyOrigins();
    }
  }

  /** WebFlux runs on Tomcat and Jetty as a servlet. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HttpServletRequest.class)
  @Import({ServletConfiguration.OnTomcat.class, ServletConfiguration.OnJetty.class})
  static class OnServletContainer {
    @Bean("dev.ratelimit.rateLimitServletOrigins")
    Origin.Reader rateLimitServletOrigins() {
      return (request, header) ->
          request instanceof HttpServletRequest servlet
              ? new Origin(Arrivals.of(servlet, header))
              : null;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = Arrivals.UNDERTOW_REQUEST)
  static class OnUndertow {
    @Bean("dev.ratelimit.rateLimitUndertowOrigins")
    Origin.Reader rateLimitUndertowOrigins() {
      return (request, header) -> {
        Arrival arrival = UndertowPeer.of(request, header);
        return arrival == null ? null : new Origin(arrival);
      };
    }
  }
}
