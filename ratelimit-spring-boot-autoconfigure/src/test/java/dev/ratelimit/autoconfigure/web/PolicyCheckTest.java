package dev.ratelimit.autoconfigure.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.autoconfigure.settings.SettingsInForce;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatchers;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Policies that would count nothing. */
@Stack.Both
class PolicyCheckTest {

  private static final String SHOP =
      "server.servlet.context-path: /shop\nspring.webflux.base-path: /shop\n";

  @RestController
  static class Orders {
    @GetMapping("/api/orders/{id}")
    void order() {}
  }

  /** One application judges many settings, as it does when they change. */
  @AutoClose private static final App app = App.start(SHOP, Orders.class);

  @Test
  void aPolicyThatSecurityAnswersFirstStopsStartUp() {
    assertThatThrownBy(
            () ->
                App.start(
                    "ratelimit.policies.login: { paths: POST /login, key: 'param:username', limits: 5/day }"))
        .hasMessageContainingAll(
            "ratelimit.policies.login.paths = 'POST /login'", "'key: username'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      POST /login       | caller         | Spring Security answers
      /login            | param:username | Spring Security answers
      POST /logout      | caller         | Spring Security answers
      /logout           | global         | Spring Security answers
      /shop/api/**      | caller         | Write '/api/**'
      POST /shop/login  | ip             | Write 'POST /login'
      /**               | username, user | cannot have tiers
      """)
  void aPolicyThatCannotCountSaysWhatToWrite(String paths, String key, String fix) {
    assertThat(refusal(app, paths, key)).contains(fix);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      /**             | caller
      /api/**         | caller
      /elsewhere/**   | caller
      /shop/unknown   | caller
      POST /login     | ip
      POST /login     | username
      PUT /login      | param:username
      POST /login/otp | caller
      """)
  void otherPoliciesPass(String paths, String key) {
    assertThat(refusal(app, paths, key)).isNull();
  }

  @Test
  void aUsernamePolicyThatIsAddedLaterCounts() {
    refusal(app, "/**", "username");
    assertThat(app.statuses(2, "/shop/api/orders/1", App.basic("ann", "wrong")))
        .containsExactly(401, 429);
  }

  @Test
  @Stack.ServletOnly
  void pathsIncludeTheServletPath() {
    try (App below = App.start(SHOP + "spring.mvc.servlet.path: /app", Orders.class)) {
      assertThat(refusal(below, "GET /api/**", "caller")).contains("Write 'GET /app/api/**'");
      assertThat(refusal(below, "/shop/api/**", "caller")).contains("Write '/app/api/**'");
      assertThat(Stream.of("/**", "/app/**", "/app/api/orders/7", "/other-servlet/**"))
          .allMatch(paths -> refusal(below, paths, "caller") == null);
    }
  }

  static class FormOnly {
    @Bean
    static BeanFactoryPostProcessor withoutTheUsualChain() {
      return beans ->
          ((BeanDefinitionRegistry) beans)
              .removeBeanDefinition(Stack.WEBFLUX ? "reactiveChain" : "security");
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    SecurityFilterChain form(HttpSecurity http) {
      return http.securityMatcher("/web/**")
          .formLogin(form -> form.loginPage("/web/signin"))
          .build();
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    SecurityWebFilterChain reactiveForm(ServerHttpSecurity http) {
      return http.securityMatcher(ServerWebExchangeMatchers.pathMatchers("/web/**"))
          .formLogin(form -> form.loginPage("/web/signin"))
          .build();
    }
  }

  @Test
  void theApplicationsOwnLoginUrlIsKnown() {
    try (App own = App.start("", FormOnly.class)) {
      assertThat(refusal(own, "POST /login", "username")).contains("only at [POST /web/signin]");
      assertThat(refusal(own, "/web/signin", "param:username")).contains("Spring Security answers");
      assertThat(refusal(own, "/web/**", "username")).isNull();
      assertThat(refusal(own, "/web/signin", "caller")).isNull();
      assertThat(refusal(own, "POST /logout", "caller")).isNull();
    }
  }

  private static String refusal(App running, String paths, String key) {
    SettingsInForce settings = running.bean(SettingsInForce.class);
    ConfigurableEnvironment environment = running.context().getEnvironment();
    environment
        .getPropertySources()
        .addFirst(
            new MapPropertySource(
                "changed",
                Map.of(
                    "ratelimit.policies.p.paths",
                    paths,
                    "ratelimit.policies.p.key",
                    key,
                    "ratelimit.policies.p.limits",
                    "1/day")));
    settings.reread(environment);
    return settings.refusedChange();
  }
}
