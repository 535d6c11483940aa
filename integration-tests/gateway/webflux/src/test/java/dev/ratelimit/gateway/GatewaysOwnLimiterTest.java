package dev.ratelimit.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.gateway.plain.PlainGateway;
import dev.ratelimit.testing.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cloud.gateway.filter.ratelimit.KeyResolver;
import org.springframework.cloud.gateway.filter.ratelimit.RateLimiter;
import org.springframework.cloud.gateway.filter.ratelimit.RedisRateLimiter;
import org.springframework.cloud.gateway.route.RouteDefinitionWriter;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import reactor.core.publisher.Mono;

/** The reactive gateway has a Redis limiter of its own, which Spring Data Redis switches on. */
@Tag("slow")
class GatewaysOwnLimiterTest {

  private static final String ROUTE = "spring.cloud.gateway.server.webflux.routes[0].";
  private static final String FILTER = ROUTE + "filters[0].name=RequestRateLimiter";
  private static final String ARGUMENTS = ROUTE + "filters[0].args.redis-rate-limiter.";

  private final Backend backend = new Backend("orders");
  private final RedisServer redis = new RedisServer();
  private ConfigurableApplicationContext gateway;

  @AfterEach
  void stop() {
    if (gateway != null) {
      gateway.close();
    }
    redis.close();
    backend.close();
  }

  static class OneKey {
    @Bean
    KeyResolver key() {
      return exchange -> Mono.just("all");
    }
  }

  static class RefusingLimiter implements RateLimiter<Object> {
    @Override
    public Mono<Response> isAllowed(String route, String key) {
      return Mono.just(new Response(false, Map.of()));
    }

    @Override
    public Map<String, Object> getConfig() {
      return Map.of();
    }

    @Override
    public Class<Object> getConfigClass() {
      return Object.class;
    }

    @Override
    public Object newConfig() {
      return new Object();
    }
  }

  @Test
  void aLimiterOfTheApplicationsStaysTheOnlyOne() {
    start(RefusingLimiter.class, FILTER);
    assertThat(status("/orders/1")).isEqualTo(429);
    assertThat(status("/actuator/health")).isEqualTo(200);
  }

  @Test
  void aLimiterOfTheApplicationsStaysTheOnlyOneBesideSettingsForTheRedisLimiter() {
    start(RefusingLimiter.class, FILTER, ARGUMENTS + "replenishRate=1");
    assertThat(status("/orders/1")).isEqualTo(429);
    assertThat(status("/actuator/health")).isEqualTo(200);
  }

  @Primary
  static class PrimaryLimiter extends RefusingLimiter {}

  @Test
  void aRouteCanNameTheRedisLimiterBesideAPrimaryOne() {
    redis.start();
    start(
        PrimaryLimiter.class,
        FILTER,
        ROUTE + "filters[0].args.rate-limiter=#{@redisRateLimiter}",
        ARGUMENTS + "replenishRate=1",
        ARGUMENTS + "burstCapacity=1");
    assertThat(status("/orders/1")).isEqualTo(200);
  }

  @Test
  void routesFromTheActuatorEndpointCanUseTheRedisLimiter() {
    start(
        OneKey.class,
        "management.endpoint.gateway.access=unrestricted",
        "management.endpoints.web.exposure.include=gateway,health");
    assertThat(gateway.getBeanNamesForType(RedisRateLimiter.class)).hasSize(1);
    assertThat(status("/actuator/health")).isEqualTo(200);
  }

  @Test
  void anUnusedRedisLimiterIsOffAndHealthIsUpOnTheMemoryStore() {
    start(OneKey.class, "ratelimit.store=memory");
    assertThat(gateway.getBeanNamesForType(RateLimiter.class)).isEmpty();
    assertThat(status("/actuator/health")).isEqualTo(200);
  }

  @Test
  void aRouteInTheSettingsKeepsTheRedisLimiterAndItsHealthIndicator() {
    redis.start();
    start(
        OneKey.class,
        FILTER,
        ARGUMENTS + "replenishRate=1",
        ARGUMENTS + "burstCapacity=600",
        ARGUMENTS + "requestedTokens=600");
    assertThat(List.of(status("/orders/1"), status("/orders/1"))).containsExactly(200, 429);
    redis.stop();
    assertThat(status("/actuator/health")).isEqualTo(503);
  }

  static class JavaRoute {
    @Bean
    RouteLocator routes(RouteLocatorBuilder routes, @Value("${backend}") String backend) {
      return routes
          .routes()
          .route(
              "java",
              route ->
                  route
                      .path("/java")
                      .filters(
                          filters ->
                              filters
                                  .requestRateLimiter()
                                  .rateLimiter(
                                      RedisRateLimiter.class,
                                      limit ->
                                          limit
                                              .setReplenishRate(1)
                                              .setBurstCapacity(600)
                                              .setRequestedTokens(600))
                                  .and())
                      .uri(backend))
          .build();
    }
  }

  @Test
  void aRouteInJavaKeepsTheRedisLimiter() {
    redis.start();
    start(JavaRoute.class);
    assertThat(List.of(status("/java"), status("/java"))).containsExactly(200, 429);
  }

  record RouteEditor(RouteDefinitionWriter routes) {}

  @Test
  void routesThatComeLaterCanUseTheRedisLimiterAndHealthStaysUp() {
    start(RouteEditor.class);
    assertThat(gateway.getBeanNamesForType(RedisRateLimiter.class)).hasSize(1);
    assertThat(status("/actuator/health")).isEqualTo(200);
  }

  @Test
  void routesInRedisKeepTheirRepositoryAndTheHealthIndicator() {
    redis.start();
    start(
        RefusingLimiter.class,
        "spring.cloud.gateway.server.webflux.redis-route-definition-repository.enabled=true");
    assertThat(gateway.containsBean("redisRouteDefinitionRepository")).isTrue();
    assertThat(status("/orders/1")).isEqualTo(200);
    redis.stop();
    assertThat(status("/actuator/health")).isEqualTo(503);
  }

  private void start(Class<?> bean, String... settings) {
    gateway =
        new SpringApplicationBuilder(PlainGateway.class, OneKey.class, bean)
            .properties(
                "backend=" + backend.url(),
                ROUTE + "id=orders",
                ROUTE + "uri=${backend}",
                ROUTE + "predicates[0]=Path=/orders/**",
                "server.address=127.0.0.1",
                "server.port=0",
                "server.shutdown=immediate",
                "spring.main.banner-mode=off",
                "logging.level.root=error",
                "spring.data.redis.host=" + RedisServer.HOST,
                "spring.data.redis.port=" + redis.port(),
                "spring.data.redis.timeout=2s",
                "ratelimit.tiers.free=100/day")
            .properties(settings)
            .run();
  }

  private int status(String path) {
    URI uri =
        URI.create(
            "http://127.0.0.1:" + gateway.getEnvironment().getProperty("local.server.port") + path);
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .build()
        .sendAsync(
            HttpRequest.newBuilder(uri).timeout(Duration.ofSeconds(60)).build(),
            HttpResponse.BodyHandlers.discarding())
        .join()
        .statusCode();
  }
}
