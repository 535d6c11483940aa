package dev.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.Assert;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/** This starter beside Spring Cloud Gateway's own limiter, in the gateway. */
final class GatewayBenchmark {
  private static final Workload WORKLOAD = Workload.MANY_KEYS;
  private static final String ROUTE = "spring.cloud.gateway.server.webflux.routes[0].";

  /** The gateway takes far longer to be compiled than a limiter alone. */
  private static final Duration WARM_UP = Duration.ofSeconds(40);

  private GatewayBenchmark() {}

  static void run(RedisServer redis) throws Exception {
    DisposableServer backend =
        HttpServer.create()
            .host("127.0.0.1")
            .handle((request, response) -> response.sendString(Mono.just("ok")))
            .bindNow();
    try (ConfigurableApplicationContext bare =
            gateway(redis, backend).properties("ratelimit.enabled=false").run();
        ConfigurableApplicationContext theirs = withItsOwnLimiter(gateway(redis, backend))) {
      ConfigurableApplicationContext ours = withThisStarter(gateway(redis, backend));
      try {
        requests(
            new Endpoint("no limiter", bare, "/"),
            new Endpoint(Starter.NAME, ours, "/"),
            new Endpoint("RequestRateLimiter", theirs, "/"));
      } finally {
        // The applications share their event loops with the backend, and the first to close stops
        // them.
        backend.disposeNow();
        Starter.finish(ours);
      }
    }
  }

  private static void requests(Endpoint bare, Endpoint ours, Endpoint theirs) throws Exception {
    List<Endpoint> endpoints = List.of(bare, ours, theirs);
    try (Wrk wrk = new Wrk()) {
      for (Endpoint endpoint : endpoints) {
        wrk.run(endpoint, WARM_UP);
      }
      Map<Endpoint, List<Double>> results = Rounds.run(endpoints, wrk::run, speed -> speed);
      List.of(ours, theirs).forEach(GatewayBenchmark::requireCounting);
      double bareMicros = Rounds.cpuMicros(requireNonNull(results.get(bare)));
      Report.table("Gateway, over HTTP", "Limiter", "Requests a second", "Added CPU µs");
      results.forEach(
          (endpoint, speeds) ->
              Report.row(
                  endpoint.name(),
                  Rounds.speeds(speeds, speed -> speed),
                  Rounds.cpuMicros(speeds) - bareMicros));
    }
  }

  /** The gateway's limiter lets requests through, and reports -1, when it does not reach Redis. */
  private static void requireCounting(Endpoint endpoint) {
    String remaining =
        WebClient.create(endpoint.url())
            .get()
            .header("X-API-Key", WORKLOAD.keyNames().get(0))
            .retrieve()
            .toBodilessEntity()
            .mapNotNull(
                response -> response.getHeaders().getFirst(RedisRateLimiter.REMAINING_HEADER))
            .block();
    Assert.state(
        remaining != null && Long.parseLong(remaining) > 0, endpoint.name() + " does not count");
  }

  private static SpringApplicationBuilder gateway(RedisServer redis, DisposableServer backend) {
    return Starter.application(
            redis.port(),
            // The other parts leave the gateway out, and this one Tomcat.
            "spring.autoconfigure.exclude=org.springframework.boot.tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration",
            ROUTE + "id=backend",
            ROUTE + "uri=http://127.0.0.1:" + backend.port(),
            ROUTE + "predicates[0]=Path=/**")
        .web(WebApplicationType.REACTIVE);
  }

  private static ConfigurableApplicationContext withItsOwnLimiter(
      SpringApplicationBuilder gateway) {
    RedisRateLimiter.Config config = GatewayPeer.config(WORKLOAD);
    String setting = ROUTE + "filters[0].args.redis-rate-limiter.";
    KeyResolver byApiKey =
        exchange -> Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst("X-API-Key"));
    return gateway
        .properties(
            "ratelimit.enabled=false",
            ROUTE + "filters[0].name=RequestRateLimiter",
            setting + "replenishRate=" + config.getReplenishRate(),
            setting + "burstCapacity=" + config.getBurstCapacity(),
            setting + "requestedTokens=" + config.getRequestedTokens())
        .initializers(context -> context.getBeanFactory().registerSingleton("byApiKey", byApiKey))
        .run();
  }

  private static ConfigurableApplicationContext withThisStarter(SpringApplicationBuilder gateway) {
    return gateway
        .properties("ratelimit.tiers.free=" + WORKLOAD.perDay() + "/day")
        .properties(
            WORKLOAD.keyNames().stream()
                .map(key -> "ratelimit.api-keys." + key + ".key=" + key)
                .toArray(String[]::new))
        .run();
  }
}
