package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import dev.ratelimit.runtime.BlockingRateLimiter;
import dev.ratelimit.runtime.EngineListener;
import dev.ratelimit.threads.DefaultReactiveRateLimiter;
import dev.ratelimit.threads.KotlinFlows;
import dev.ratelimit.threads.OffloadedRateLimiter;
import dev.ratelimit.threads.ReactorBridge;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Mono;

/** The reactive API. It exists in any application that has Reactor, even when limiting is off. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(Mono.class)
class ReactorConfiguration {

  @Bean("dev.ratelimit.rateLimitReactorBridge")
  ReactorBridge rateLimitReactorBridge(ObjectProvider<EngineListener> listeners) {
    return new ReactorBridge(listeners.getIfAvailable(() -> new EngineListener() {}));
  }

  @Bean("dev.ratelimit.reactiveRateLimiter")
  @ConditionalOnMissingBean
  ReactiveRateLimiter reactiveRateLimiter(RateLimiter limiter, ReactorBridge bridge) {
    return limiter instanceof BlockingRateLimiter ours
        ? new DefaultReactiveRateLimiter(ours.nonBlocking(), bridge)
        : new OffloadedRateLimiter(limiter, bridge);
  }

  @Bean("dev.ratelimit.rateLimitKotlinFlows")
  @ConditionalOnClass(name = "kotlinx.coroutines.reactor.MonoKt")
  SmartInitializingSingleton rateLimitKotlinFlows(
      ObjectProvider<ReactiveAdapterRegistry> ofWebFlux) {
    return () -> {
      KotlinFlows.adaptIn(ReactiveAdapterRegistry.getSharedInstance());
      ofWebFlux.forEach(KotlinFlows::adaptIn);
    };
  }
}
