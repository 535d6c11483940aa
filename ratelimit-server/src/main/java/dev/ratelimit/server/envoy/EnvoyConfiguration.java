package dev.ratelimit.server.envoy;

import com.google.common.util.concurrent.MoreExecutors;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.lookup.RareWarning;
import dev.ratelimit.runtime.BlockingRateLimiter;
import dev.ratelimit.runtime.NamedCharges;
import dev.ratelimit.server.ServerSettings;
import dev.ratelimit.server.access.PortAccess;
import dev.ratelimit.server.request.NamedCallers;
import dev.ratelimit.web.WebRules;
import io.grpc.BindableService;
import io.grpc.ServerInterceptor;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.grpc.server.autoconfigure.GrpcServerExecutorProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.grpc.server.GlobalServerInterceptor;

/** Puts Envoy's service on the gRPC port. */
@Configuration(proxyBeanMethods = false)
class EnvoyConfiguration {

  @Bean
  BindableService rateLimitService(
      RateLimiter limiter,
      NamedCallers callers,
      WebRules rules,
      ServerSettings settings,
      MeterRegistry meters,
      Environment environment) {
    NamedCharges named = ((BlockingRateLimiter) limiter).nonBlocking();
    String apiKeyHeader =
        Binder.get(environment)
            .bind("ratelimit.api-key-header", String.class)
            .orElseGet(() -> "X-API-Key")
            .strip();
    return new RateLimitService(
        new DescriptorReader(named, callers, rules, apiKeyHeader),
        new DescriptorLimiter(named.limiter()),
        Counter.builder("ratelimit.server.late")
            .description("gRPC calls that were answered before Redis had decided")
            .register(meters),
        new ResponseWriter(rules.headers()),
        settings.maxWait());
  }

  @Bean
  @GlobalServerInterceptor
  ServerInterceptor accessInterceptor(PortAccess access) {
    return new AccessInterceptor(access.grpc(), new RareWarning());
  }

  /** Nothing blocks, so calls stay on the event loops. gRPC's own pool has no bound. */
  @Bean
  GrpcServerExecutorProvider grpcExecutor() {
    return MoreExecutors::directExecutor;
  }
}
