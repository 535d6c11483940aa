package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.engine.EngineListener;
import dev.ratelimit.engine.reactor.Offload;
import dev.ratelimit.engine.reactor.OffloadedRateLimiter;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import reactor.core.publisher.Mono;

/** The reactive face, in any application that has Reactor, and also when limiting is off. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(Mono.class)
class ReactorConfiguration {

  @Bean("dev.ratelimit.rateLimitOffload")
  Offload rateLimitOffload(ObjectProvider<EngineListener> listeners) {
    return new Offload(listeners.getIfAvailable(() -> new EngineListener() {}));
  }

  @Bean("dev.ratelimit.reactiveRateLimiter")
  @ConditionalOnMissingBean
  ReactiveRateLimiter reactiveRateLimiter(RateLimiter limiter, Offload offload) {
    return new OffloadedRateLimiter(limiter, offload);
  }
}
