package dev.ratelimit.autoconfigure.sideeffects;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.autoconfigure.sideeffects.plain.PlainApplication;
import dev.ratelimit.runtime.NoOpRateLimiter;
import dev.ratelimit.testing.App;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.GenericApplicationContext;

class BeanNamesTest {

  private static final String HEALTH = "management.endpoint.health.show-details: always\n";

  private static final List<JavaMethod> BEAN_METHODS =
      new ClassFileImporter()
              .withImportOption(new ImportOption.DoNotIncludeTests())
              .importPackages("dev.ratelimit")
              .stream()
              .flatMap(type -> type.getMethods().stream())
              .filter(method -> method.isAnnotatedWith(Bean.class))
              .toList();

  @Test
  void everyBeanIsNamedAfterItsMethodWithOurPrefix() {
    assertThat(BEAN_METHODS)
        .hasSizeGreaterThan(30)
        .allSatisfy(
            method ->
                assertThat(method.getAnnotationOfType(Bean.class).value())
                    .as(method.getFullName())
                    .containsExactly("dev.ratelimit." + method.getName()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anApplicationCanHaveABeanOfEachShortName(boolean enabled) {
    List<String> names = BEAN_METHODS.stream().map(JavaMethod::getName).distinct().toList();
    ApplicationContextInitializer<GenericApplicationContext> own =
        context -> names.forEach(name -> context.registerBean(name, String.class, () -> name));
    try (ConfigurableApplicationContext context =
        PlainApplication.with()
            .initializers(own)
            .run(
                "--ratelimit.enabled=" + enabled,
                "--ratelimit.store=memory",
                "--ratelimit.tiers.free=1/day")) {
      assertThat(names)
          .contains("rateLimiter")
          .allSatisfy(name -> assertThat(context.getBean(name)).isEqualTo(name));
      RateLimiter limiter = context.getBean(RateLimiter.class);
      assertThat(limiter.tryAcquire("plan", "a").allowed()).isTrue();
      assertThat(limiter.tryAcquire("plan", "a").allowed()).isEqualTo(!enabled);
    }
  }

  static class OwnLimiter {
    @Bean
    RateLimiter rateLimiter() {
      return new NoOpRateLimiter();
    }
  }

  @Test
  void anOwnBeanOfOurTypeReplacesOurs() {
    try (ConfigurableApplicationContext context = PlainApplication.with(OwnLimiter.class).run()) {
      assertThat(context.getBeanNamesForType(RateLimiter.class)).containsExactly("rateLimiter");
    }
  }

  static class OwnFilter {
    @Bean
    Filter rateLimitFilter() {
      return (request, response, chain) -> {
        ((HttpServletResponse) response).setHeader("X-Own", "yes");
        chain.doFilter(request, response);
      };
    }

    @Bean
    String rateLimitHealthIndicator() {
      return "no contributor";
    }
  }

  @Test
  void anOwnFilterRunsBesideOursAndOurContributorKeepsItsName() {
    try (App app =
        App.start(HEALTH + "ratelimit.tiers.free: 1/day", OwnFilter.class, App.Anything.class)) {
      assertThat(app.send("/").header("X-Own")).isEqualTo("yes");
      assertThat(app.send("/").status()).isEqualTo(429);
      assertThat(app.send("/actuator/health/rateLimit").body()).contains("degraded");
    }
  }

  static class OwnIndicator {
    @Bean
    HealthIndicator rateLimitHealthIndicator() {
      return () -> Health.up().withDetail("own", true).build();
    }
  }

  @Test
  void anOwnContributorKeepsTheNameRateLimit() {
    try (App app = App.start(HEALTH, OwnIndicator.class)) {
      assertThat(app.send("/actuator/health/rateLimit").body()).contains("own");
      assertThat(app.send("/actuator/health/dev.ratelimit.rateLimit").body()).contains("degraded");
    }
  }

  @Test
  void anOwnGroupKeepsTheNameRateLimit() {
    try (App app = App.start(HEALTH + "management.endpoint.health.group.rateLimit.include: ping")) {
      assertThat(app.send("/actuator/health/rateLimit").body()).contains("ping");
    }
  }
}
