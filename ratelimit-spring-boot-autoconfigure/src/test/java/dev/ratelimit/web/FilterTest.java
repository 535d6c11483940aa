package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Stack;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

@Stack.Both
class FilterTest {

  private static final String SETTINGS =
      """
      server.servlet.context-path: /shop
      spring.webflux.base-path: /shop
      management.endpoint.health.probes: { enabled: true, add-additional-paths: true }
      ratelimit:
        tiers.free: [ 10/12s, 100/day ]
        policies:
          plan:
            paths: /api/**
            exclude-paths: /api/public/**
            costs:
              - { paths: POST /api/search, cost: 4 }
              - { paths: [ /api/search, /api/free ], cost: 0 }
              - { paths: /api/huge, cost: 11 }
          edge: { paths: /**, key: ip, limits: 50/day }
          one: { paths: GET /one/item/, limits: 1/day }
      """;

  @Controller
  static class Dispatches implements WebMvcConfigurer {
    @GetMapping("/api/forward")
    String forward() {
      return "forward:/api/target";
    }

    @GetMapping("/api/async")
    @ResponseBody
    Callable<String> async() {
      return () -> "later";
    }

    @GetMapping("/api/broken")
    void broken(HttpServletResponse response) throws IOException {
      response.sendError(500);
    }

    @Override
    public void addCorsMappings(CorsRegistry registry) {
      registry.addMapping("/**").allowedOrigins("https://app.example").exposedHeaders("X-Total");
    }
  }

  static class WebFluxCors implements WebFluxConfigurer {
    @Override
    public void addCorsMappings(org.springframework.web.reactive.config.CorsRegistry registry) {
      registry.addMapping("/**").allowedOrigins("https://app.example").exposedHeaders("X-Total");
    }
  }

  @AutoClose
  private static final App app =
      App.start(
          SETTINGS, App.FrozenTime.class, App.Anything.class, Dispatches.class, WebFluxCors.class);

  private final FakeClock clock = app.bean(FakeClock.class);

  @BeforeEach
  void refill() {
    clock.advance(Duration.ofDays(2));
  }

  @Test
  void aResponseReportsTheLimitNearestToRefusing() {
    App.Reply first = app.send("/shop/api/x");
    assertThat(List.of(first.limit(), first.remaining())).containsExactly(10L, 9L);
    assertThat(first.header("X-RateLimit-Reset")).isEqualTo("2");
    assertThat(first.header("Retry-After")).isNull();
    app.statuses(44, "/shop/elsewhere");
    App.Reply later = app.send("/shop/api/x");
    assertThat(List.of(later.limit(), later.remaining())).containsExactly(50L, 4L);
  }

  @Test
  void aRefusalSaysWhenARetryPasses() {
    app.statuses(10, "/shop/api/x");
    App.Reply refused = app.send("/shop/api/x");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.header("Retry-After")).isEqualTo("2");
    assertThat(refused.header("Cache-Control")).isEqualTo("no-store");
    assertThat(refused.header("Content-Type")).isEqualTo("application/problem+json");
    assertThat(refused.remaining()).isZero();
    assertThat(JsonParserFactory.getJsonParser().parseMap(refused.body()))
        .containsEntry("status", 429)
        .containsEntry("type", "https://iana.org/assignments/http-problem-types#quota-exceeded")
        .containsEntry("violated-policies", List.of("plan"));
    clock.advance(Duration.ofSeconds(1));
    assertThat(app.send("/shop/api/x").status()).isEqualTo(429);
    clock.advance(Duration.ofSeconds(1));
    assertThat(app.send("/shop/api/x").status()).isEqualTo(200);
  }

  @Test
  void theFirstMatchingCostWins() {
    assertThat(app.send("POST /shop/api/search").remaining()).isEqualTo(6);
    assertThat(app.send("GET /shop/api/search").remaining()).isEqualTo(6);
    assertThat(app.statuses(2, "POST /shop/api/search")).containsExactly(200, 429);
    assertThat(app.statuses(3, "/shop/api/x")).containsExactly(200, 200, 429);
    assertThat(app.send("/shop/api/free").status()).isEqualTo(200);
  }

  @Test
  void aCostThatCanNeverFitSaysSo() {
    App.Reply refused = app.send("/shop/api/huge");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.header("Retry-After")).isNull();
    assertThat(refused.body()).contains("can never fit");
  }

  @Test
  void anAddressPolicyCountsAttemptsThatAreRefusedLater() {
    app.statuses(20, "/shop/api/x");
    assertThat(app.send("/shop/api/public/x").remaining()).isEqualTo(29);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "HEAD /shop/one/item",
        "/shop/one/item;a=b",
        "/shop/one;a=b/item",
        "/shop/%6fne/item",
        "/shop/one/item/",
        "/shop//one/item",
        "/shop/ONE/item",
        "/shop/one/item?x"
      })
  void everySpellingOfALimitedPathIsLimited(String request) {
    app.send("/shop/one/item");
    assertThat(app.send(request).status()).isEqualTo(429);
    assertThat(app.send("POST /shop/one/item").status()).isEqualTo(200);
  }

  /** WebFlux does not route it at all. */
  @Test
  @Stack.ServletOnly
  void anEscapedContextPathIsLimited() {
    everySpellingOfALimitedPathIsLimited("/sh%6fp/one/item");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/shop/api/public/../x",
        "/shop/api/free/../x",
        "/shop/actuator/health/../../api/x"
      })
  void dotSegmentsDoNotLeadOutOfAPolicy(String path) {
    app.statuses(10, "/shop/api/x");
    assertThat(app.send(path).status()).isEqualTo(429);
  }

  @ParameterizedTest
  @ValueSource(strings = {"forward", "async", "broken"})
  @Stack.ServletOnly
  void laterDispatchesAreNotChargedAgain(String path) {
    assertThat(app.send("/shop/api/" + path).remaining()).isEqualTo(9);
    assertThat(app.send("/shop/api/x").remaining()).isEqualTo(8);
    assertThat(app.send("/shop/elsewhere").remaining()).isEqualTo(47);
  }

  @Test
  void aMethodOrPrefixThatAnEarlierFilterRewritesIsLimitedAsRouted() {
    try (App rewriting =
        App.start(
            """
       spring.mvc.hiddenmethod.filter.enabled: true
       spring.webflux.hiddenmethod.filter.enabled: true
       server.request.header.forwarded: { strategy: framework, use-prefix: true }
       ratelimit.policies.one: { paths: DELETE /item, limits: 1/day }
       """,
            App.Anything.class)) {
      assertThat(rewriting.send("DELETE /item").status()).isEqualTo(200);
      assertThat(
              rewriting
                  .send(
                      "POST /item _method=delete",
                      "Content-Type",
                      "application/x-www-form-urlencoded")
                  .status())
          .isEqualTo(429);
      for (String prefix : List.of("/other", "/actuator/health", "/a/../b/", "/%61")) {
        assertThat(rewriting.send("DELETE /item", "X-Forwarded-Prefix", prefix).status())
            .as(prefix)
            .isEqualTo(429);
      }
    }
  }

  @Test
  void probesAndPreflightsAreFree() {
    assertThat(app.statuses(51, "/shop/elsewhere")).endsWith(200, 429);
    for (String path :
        List.of("/actuator", "/actuator/health", "/actuator/health/liveness", "/readyz")) {
      assertThat(app.send("/shop" + path).status()).as(path).isEqualTo(200);
    }
    assertThat(
            app.send(
                    "OPTIONS /shop/api/x",
                    "Origin",
                    "https://app.example",
                    "Access-Control-Request-Method",
                    "GET")
                .status())
        .isEqualTo(200);
    assertThat(app.send("/shop/actuator/not-an-endpoint").status()).isEqualTo(429);
  }

  @Test
  void freeRequestsAreNoPlaceToGuessPasswords() {
    String guess = App.basic("user", "wrong")[1];
    assertThat(app.statuses(60, "/shop/actuator/health", App.basic("user", "secret")))
        .containsOnly(200);
    assertThat(app.statuses(51, "/shop/actuator/health", "Authorization", guess))
        .endsWith(401, 429);
    assertThat(
            app.send(
                    "OPTIONS /shop/api/x",
                    "Origin",
                    "https://app.example",
                    "Access-Control-Request-Method",
                    "GET",
                    "Authorization",
                    guess)
                .status())
        .isEqualTo(429);
    assertThat(app.send("/shop/actuator/health").status()).isEqualTo(200);
  }

  @Test
  void aScriptOnAnAllowedOriginCanReadARefusal() {
    assertThat(
            app.send("/shop/one/item", "Origin", "https://app.example")
                .header("Access-Control-Expose-Headers"))
        .contains("X-Total", "X-RateLimit-Limit");
    App.Reply refused = app.send("/shop/one/item", "Origin", "https://app.example");
    assertThat(refused.header("Access-Control-Allow-Origin")).isEqualTo("https://app.example");
    assertThat(refused.header("Access-Control-Expose-Headers"))
        .contains("X-Total", "Retry-After", "X-RateLimit-Remaining");
    for (String origin : List.of("https://other.example", "http://[")) {
      App.Reply foreign = app.send("/shop/one/item", "Origin", origin);
      assertThat(foreign.status()).isEqualTo(429);
      assertThat(foreign.header("Access-Control-Allow-Origin")).isNull();
    }
  }
}
