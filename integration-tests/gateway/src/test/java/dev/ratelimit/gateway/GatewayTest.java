package dev.ratelimit.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.UrlBasedCorsConfigurationSource;
import org.springframework.web.filter.CorsFilter;

/** A gateway with the starter, on real Redis, in front of two services. */
class GatewayTest {

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final Backend orders = new Backend("orders");
  private static final Backend invoices = new Backend("invoices");

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Gateway {}

  /** The servlet flavour has no {@code globalcors}. */
  private static void addCorsFilter(ConfigurableApplicationContext context) {
    if (context.getEnvironment().getRequiredProperty("flavour").equals("webmvc")) {
      CorsConfiguration cors = new CorsConfiguration();
      cors.addAllowedOrigin("https://app.example");
      UrlBasedCorsConfigurationSource source = new UrlBasedCorsConfigurationSource();
      source.setCorsConfigurations(Map.of("/**", cors));
      context.getBeanFactory().registerSingleton("cors", new CorsFilter(source));
    }
  }

  private static final ConfigurableApplicationContext gateway =
      new SpringApplicationBuilder(Gateway.class)
          .initializers(GatewayTest::addCorsFilter)
          .properties(
              "spring.config.name=routes",
              "orders.url=" + orders.url(),
              "invoices.url=" + invoices.url(),
              "server.address=127.0.0.1",
              "server.port=0",
              "spring.main.banner-mode=off",
              "logging.level.root=warn",
              "spring.application.name=" + RedisServer.freshPrefix(),
              "spring.data.redis.host=" + RedisServer.HOST,
              "spring.data.redis.port=" + RedisServer.shared().port(),
              "ratelimit.redis.timeout=10s",
              "ratelimit.tiers.free=4/day",
              "ratelimit.api-keys.acme.key=acme",
              "ratelimit.api-keys.globex.key=globex",
              "ratelimit.api-keys.headers.key=headers",
              "ratelimit.api-keys.refunds.key=refunds",
              "ratelimit.policies.plan.exclude-paths=/*/open/**",
              "ratelimit.policies.plan.count-status=2xx",
              "ratelimit.policies.each.paths=/*/open/each/**",
              "ratelimit.policies.each.key=route",
              "ratelimit.policies.each.limits=1/day",
              "ratelimit.policies.form.paths=/*/open/form",
              "ratelimit.policies.form.key=param:user",
              "ratelimit.policies.form.limits=1/day")
          .run();

  @BeforeEach
  void forgetRequests() {
    orders.paths.clear();
    invoices.paths.clear();
  }

  @AfterAll
  static void stop() {
    gateway.close();
    orders.close();
    invoices.close();
  }

  @Test
  void aCustomerHasOneAllowanceAcrossServicesAndARefusalReachesNone() {
    assertThat(
            Stream.of("/orders/1", "/invoices/1", "/orders/2", "/invoices/2")
                .map(path -> get(path, "acme").body()))
        .containsExactly("orders", "invoices", "orders", "invoices");

    for (String path :
        List.of("/orders/3", "/invoices/3", "/orders/open/../3", "/orders/open/%2e%2e/3")) {
      HttpResponse<String> refused = get(path, "acme");
      assertThat(refused.statusCode()).as(path).isEqualTo(429);
      assertThat(refused.headers().allValues("Retry-After")).hasSize(1);
      assertThat(refused.body()).contains("\"violated-policies\":[\"plan\"]");
    }
    assertThat(orders.paths).containsExactly("/orders/1", "/orders/2");
    assertThat(invoices.paths).containsExactly("/1", "/2");
    assertThat(get("/orders/1", "globex").statusCode()).isEqualTo(200);
  }

  @Test
  void ourHeadersReplaceABackendsAndItsOthersStay() {
    java.net.http.HttpHeaders headers =
        send(request("/orders/1").headers("X-API-Key", "headers", "Origin", "https://app.example"))
            .headers();
    assertThat(headers.allValues("X-RateLimit-Limit")).containsExactly("4");
    assertThat(headers.allValues("X-RateLimit-Remaining")).containsExactly("3");
    assertThat(headers.allValues("Retry-After")).containsExactly("7");
    assertThat(String.join(",", headers.allValues("Access-Control-Expose-Headers")))
        .containsOnlyOnce("X-Total")
        .containsOnlyOnce("X-RateLimit-Limit");
  }

  @Test
  void whereNoPolicyAppliesABackendsHeadersPass() {
    assertThat(get("/orders/open/1", "acme").headers().allValues("X-RateLimit-Limit"))
        .containsExactly("777");
  }

  @Test
  void aBackendsFailureIsRefunded() {
    assertThat(get("/orders/broken", "refunds").statusCode()).isEqualTo(503);
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> gateway.getBean(RateLimiter.class).peek("plan", "refunds").remaining() == 4);
  }

  @Test
  void theKeyRouteCountsEachServiceApart() {
    assertThat(
            Stream.of("/orders/open/each/1", "/orders/open/each/2", "/invoices/open/each/1")
                .map(path -> get(path, "acme").statusCode()))
        .containsExactly(200, 429, 200);
  }

  @Test
  void aFormThatHoldsTheKeyStillReachesItsBackend() {
    Function<String, HttpResponse<String>> post =
        body ->
            send(
                request("/orders/open/form")
                    .header("Content-Type", "application/x-www-form-urlencoded")
                    .POST(HttpRequest.BodyPublishers.ofString(body)));
    assertThat(post.apply("user=a&n=1").body()).isEqualTo("ordersuser=a&n=1");
    assertThat(post.apply("user=a").statusCode()).isEqualTo(429);
    assertThat(post.apply("user=b").statusCode()).isEqualTo(200);
  }

  @Test
  void aRefusalHasTheGatewaysCorsHeaders() {

    IntStream.range(0, 4).forEach(i -> get("/orders/1", "unknown"));
    HttpResponse<String> refused =
        send(request("/orders/1").header("Origin", "https://app.example"));
    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(refused.headers().allValues("Access-Control-Allow-Origin"))
        .containsExactly("https://app.example");
  }

  @Test
  void theStarterBringsNeitherWebStack() {
    assertThat(ClassUtils.isPresent("jakarta.servlet.Filter", null)).isNotEqualTo(isReactive());
    assertThat(ClassUtils.isPresent("org.springframework.web.reactive.DispatcherHandler", null))
        .isEqualTo(isReactive());
  }

  private static boolean isReactive() {
    return gateway.getEnvironment().getRequiredProperty("flavour").equals("webflux");
  }

  private static HttpResponse<String> get(String path, String apiKey) {
    return send(request(path).header("X-API-Key", apiKey));
  }

  private static HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(
            URI.create(
                "http://127.0.0.1:"
                    + gateway.getEnvironment().getProperty("local.server.port")
                    + path))
        .timeout(Duration.ofSeconds(60));
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) {
    return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }
}
