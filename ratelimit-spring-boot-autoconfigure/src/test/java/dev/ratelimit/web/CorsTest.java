package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatchers;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.cors.UrlBasedCorsConfigurationSource;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** A script on another origin reads a refusal, wherever the application configures CORS. */
@Stack.Both
class CorsTest {
  private static final String APP = "https://app.example";
  private static final String PARTNER = "https://partner.example";
  private static final String SETTINGS =
      """
      ratelimit:
        trusted-proxies: 127.0.0.1
        blocked: 203.0.113.1
        policies:
          edge: { paths: /*/edge, key: ip, limits: 1/day }
          late: { paths: /*/late, limits: 1/day }
      """;

  @RestController
  static class Annotated {
    @GetMapping("/api/own")
    @RateLimited("1/day")
    String own() {
      return "ok";
    }
  }

  static class InlineSource {
    @Bean
    @Order(1)
    SecurityFilterChain api(HttpSecurity http) {
      return http.securityMatcher("/api/**")
          .cors(cors -> cors.configurationSource(allowing(APP)))
          .build();
    }
  }

  static class DefaultCors {
    @Bean
    @Order(1)
    SecurityFilterChain api(HttpSecurity http) {
      return http.securityMatcher("/api/**").cors(Customizer.withDefaults()).build();
    }
  }

  static class NamedSource extends DefaultCors {
    @Bean
    CorsConfigurationSource corsConfigurationSource() {
      return allowing(APP);
    }
  }

  /** Spring Security finds a source only by its name, so this one is handed to it. */
  static class OtherSource {
    @Bean
    UrlBasedCorsConfigurationSource origins() {
      return allowing(APP);
    }

    @Bean
    @Order(1)
    SecurityFilterChain api(HttpSecurity http, UrlBasedCorsConfigurationSource origins) {
      return http.securityMatcher("/api/**")
          .cors(cors -> cors.configurationSource(origins))
          .build();
    }
  }

  static class FilterBean {
    @Bean
    CorsFilter origins() {
      return new CorsFilter(allowing(APP));
    }
  }

  static class FilterBeanInSecurity extends DefaultCors {
    @Bean
    CorsFilter corsFilter() {
      return new CorsFilter(allowing(APP));
    }
  }

  static class RegisteredFilter {
    @Bean
    FilterRegistrationBean<CorsFilter> origins() {
      FilterRegistrationBean<CorsFilter> registration =
          new FilterRegistrationBean<>(new CorsFilter(allowing(APP)));
      registration.addUrlPatterns("/api/*");
      return registration;
    }
  }

  static class Mvc implements WebMvcConfigurer {
    @Override
    public void addCorsMappings(CorsRegistry registry) {
      registry
          .addMapping("/**")
          .allowedOrigins(APP)
          .allowCredentials(true)
          .exposedHeaders("X-Total");
    }
  }

  @Import(Mvc.class)
  static class MvcThroughSecurity extends DefaultCors {}

  static class SeveralChains extends NamedSource {
    @Bean
    @Order(0)
    SecurityFilterChain partners(HttpSecurity http) {
      return http.securityMatcher("/partners/**")
          .cors(cors -> cors.configurationSource(allowing(PARTNER)))
          .build();
    }
  }

  static class ReactiveChain {
    @Bean
    @Order(1)
    SecurityWebFilterChain api(ServerHttpSecurity http) {
      return http.securityMatcher(ServerWebExchangeMatchers.pathMatchers("/api/**"))
          .cors(cors -> cors.configurationSource(exchange -> settings(APP)))
          .build();
    }
  }

  @Import(ReactiveChain.class)
  static class ReactiveChains {
    @Bean
    @Order(0)
    SecurityWebFilterChain partners(ServerHttpSecurity http) {
      return http.securityMatcher(ServerWebExchangeMatchers.pathMatchers("/partners/**"))
          .cors(cors -> cors.configurationSource(exchange -> settings(PARTNER)))
          .build();
    }
  }

  static class WebFilterBean {
    @Bean
    CorsWebFilter origins() {
      return new CorsWebFilter(exchange -> settings(APP));
    }
  }

  static class WebFlux implements WebFluxConfigurer {
    @Override
    public void addCorsMappings(org.springframework.web.reactive.config.CorsRegistry registry) {
      registry
          .addMapping("/**")
          .allowedOrigins(APP)
          .allowCredentials(true)
          .exposedHeaders("X-Total");
    }
  }

  static List<Class<?>> places() {
    return Stack.WEBFLUX
        ? List.of(ReactiveChain.class, WebFilterBean.class, WebFlux.class)
        : List.of(
            InlineSource.class,
            NamedSource.class,
            OtherSource.class,
            FilterBean.class,
            FilterBeanInSecurity.class,
            RegisteredFilter.class,
            Mvc.class,
            MvcThroughSecurity.class);
  }

  @ParameterizedTest
  @MethodSource("places")
  void anAllowedOriginReadsEveryKindOfRefusal(Class<?> cors) {
    try (App app = App.start(SETTINGS, App.Anything.class, Annotated.class, cors)) {
      for (String path : List.of("/api/edge", "/api/late", "/api/own")) {
        assertReadable(app.send(path, "Origin", APP), 200, APP);
        assertReadable(app.send(path, "Origin", APP), 429, APP);
      }
      assertReadable(app.send("/api/x", "Origin", APP, "X-Forwarded-For", "203.0.113.1"), 403, APP);
      assertUnreadable(app.send("/api/edge", "Origin", PARTNER));
      assertUnreadable(app.send("/api/edge", "Origin", "http://["));
    }
  }

  @Test
  void eachFilterChainKeepsItsOwnOrigins() {
    try (App app =
        App.start(
            SETTINGS,
            App.Anything.class,
            Stack.WEBFLUX ? ReactiveChains.class : SeveralChains.class)) {
      app.send("/api/edge");
      assertReadable(app.send("/api/edge", "Origin", APP), 429, APP);
      assertReadable(app.send("/partners/edge", "Origin", PARTNER), 429, PARTNER);
      assertUnreadable(app.send("/partners/edge", "Origin", APP));
      assertUnreadable(app.send("/internal/edge", "Origin", APP));
    }
  }

  private static void assertReadable(App.Reply reply, int status, String origin) {
    assertThat(reply.status()).isEqualTo(status);
    assertThat(reply.header("Access-Control-Allow-Origin")).isEqualTo(origin);
    assertThat(reply.header("Access-Control-Allow-Credentials")).isEqualTo("true");
    assertThat(reply.header("Access-Control-Expose-Headers"))
        .contains("X-Total", "Retry-After", "X-RateLimit-Remaining");
    assertThat(reply.header("Vary")).containsOnlyOnce("Origin");
  }

  private static void assertUnreadable(App.Reply reply) {
    assertThat(reply.status()).isEqualTo(429);
    assertThat(reply.header("Access-Control-Allow-Origin")).isNull();
    assertThat(reply.body()).startsWith("{").contains("quota-exceeded");
  }

  private static UrlBasedCorsConfigurationSource allowing(String origin) {
    UrlBasedCorsConfigurationSource source = new UrlBasedCorsConfigurationSource();
    source.registerCorsConfiguration("/**", settings(origin));
    return source;
  }

  private static CorsConfiguration settings(String origin) {
    CorsConfiguration cors = new CorsConfiguration();
    cors.addAllowedOrigin(origin);
    cors.addExposedHeader("X-Total");
    cors.setAllowCredentials(true);
    return cors;
  }
}
