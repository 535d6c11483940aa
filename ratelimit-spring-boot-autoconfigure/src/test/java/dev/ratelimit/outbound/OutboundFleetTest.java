package dev.ratelimit.outbound;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.OutboundRateLimitException;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Two nodes on real Redis and real time. A busy machine only makes calls later, so these tests
 * check that none is early. The exact times are tested on a manual clock, with the engine.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OutboundFleetTest {

  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private static Provider provider;
  private static RedisServer redis;
  private static List<App> nodes;

  /** An application that stops would otherwise end the global event loops, which the nodes use. */
  @Configuration(proxyBeanMethods = false)
  static class OwnEventLoops {
    @Bean
    ReactorResourceFactory reactorResources() {
      ReactorResourceFactory resources = new ReactorResourceFactory();
      resources.setUseGlobalResources(false);
      resources.setShutdownQuietPeriod(Duration.ZERO);
      return resources;
    }
  }

  @BeforeAll
  static void start() {
    provider = new Provider();
    redis = new RedisServer().start();
    String settings =
        """
        spring.main.web-application-type: none
        ratelimit.clients:
          paced: { urls: "URL/paced", limits: 10/s }
          paused: { urls: "URL/paused", limits: 100/s }
          token: { urls: "URL/token", limits: 1/day, key: "header:Authorization" }
          quota: { urls: "URL/quota", limits: 10/month, max-wait: 0s }
        """
            .replace("URL", provider.url(""));
    nodes = Stream.generate(() -> App.onRedis(redis.port(), "shop", settings)).limit(2).toList();
  }

  @AfterAll
  static void stop() {
    nodes.forEach(App::close);
    redis.close();
    provider.close();
  }

  @BeforeEach
  void forget() {
    provider.reset();
  }

  @Test
  void twoNodesShareOneRate() {
    long start = System.nanoTime();
    Flux.range(0, 24).flatMap(i -> get(i % 2, "/paced")).blockLast(PATIENCE);

    List<Long> arrivals = provider.arrivals.stream().sorted().toList();
    assertThat(arrivals).hasSize(24);
    for (int i = 0; i < arrivals.size(); i++) {
      assertThat(arrivals.get(i) - start).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(100L * i));
    }
  }

  @Test
  void afterRetryAfterNoNodeSendsForThatLongAndTheCallThenSucceeds() {
    provider.answer(429, "Retry-After", "3");
    CompletableFuture<String> refused = get(0, "/paused").toFuture();
    await()
        .atMost(PATIENCE)
        .until(() -> nodes.get(0).bean(Engine.class).outbound().waiting() == 1 || refused.isDone());

    assertThat(getBlocking(1, "/paused", "")).isEqualTo("ok");
    assertThat(refused).succeedsWithin(PATIENCE).isEqualTo("ok");
    long first = provider.arrivals.get(0);
    assertThat(provider.arrivals.subList(1, 3)).allMatch(at -> at - first >= SECONDS.toNanos(3));
  }

  @Test
  void eachTokenHasItsCountAndItsPauseAndNoneReachesRedisOrAMessage() {
    provider.answer(503, "Retry-After", "600");
    assertThatThrownBy(() -> getBlocking(0, "/token", "s3cret-a")).hasMessageContaining("503");
    assertThatThrownBy(() -> getBlocking(1, "/token", "s3cret-a"))
        .isInstanceOf(OutboundRateLimitException.class)
        .hasMessageContaining("pause")
        .hasMessageNotContaining("s3cret");
    assertThat(getBlocking(1, "/token", "s3cret-b")).isEqualTo("ok");

    assertThat(redis.commands().keys("*")).isNotEmpty().noneMatch(key -> key.contains("s3cret"));
  }

  @Test
  void aBeanThatIsDestroyedAfterTheLimiterCanStillMakeACall() {
    RestClient client;
    try (App app =
        App.onRedis(
            redis.port(),
            "stopping",
            """
            spring.main.web-application-type: none
            ratelimit.clients.api: { urls: "%s", limits: 10/s }
            """
                .formatted(provider.url("")),
            OwnEventLoops.class)) {
      client = app.bean(RestClient.Builder.class).build();
    }
    assertThat(
            CompletableFuture.supplyAsync(
                () -> client.get().uri(provider.url("/")).retrieve().body(String.class)))
        .succeedsWithin(PATIENCE)
        .isEqualTo("ok");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void withoutRedisANodeTakesItsShareOfWhatWasLeft() {
    await().atMost(PATIENCE).until(() -> nodes.get(0).bean(Engine.class).leases().nodes() == 2);
    Flux.range(0, 4).concatMap(i -> get(0, "/quota")).blockLast(PATIENCE);
    redis.stop();

    Flux.range(0, 10)
        .concatMap(i -> get(0, "/quota").onErrorComplete(OutboundRateLimitException.class))
        .blockLast(PATIENCE);
    assertThat(provider.arrivals).hasSize(4 + 3);
  }

  private static Mono<String> get(int node, String path) {
    WebClient client = nodes.get(node).bean(WebClient.Builder.class).build();
    return client.get().uri(provider.url(path)).retrieve().bodyToMono(String.class);
  }

  private static String getBlocking(int node, String path, String token) {
    RestClient client = nodes.get(node).bean(RestClient.Builder.class).build();
    return client
        .get()
        .uri(provider.url(path))
        .header("Authorization", token)
        .retrieve()
        .body(String.class);
  }
}
