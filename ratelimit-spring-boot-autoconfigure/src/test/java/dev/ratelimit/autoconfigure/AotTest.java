package dev.ratelimit.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimited;
import dev.ratelimit.autoconfigure.settings.RateLimitProperties;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.catalina.core.StandardPipeline;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.boot.health.registry.HealthContributorRegistry;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.javapoet.ClassName;
import org.springframework.security.web.authentication.www.BasicAuthenticationFilter;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;

/** What AOT processing yields. The compatibility application runs the result. */
class AotTest {

  public record Line(String sku, int quantity, String note) {}

  public record Order<C>(C customer, List<Line> lines, Map<String, Address> addresses) {}

  public record Address(String country) {}

  public static class Customer {
    public String region = "eu";

    public String getEmail() {
      return "a@example.com";
    }
  }

  public static class Prices {
    public long of(String sku) {
      return sku.length();
    }
  }

  static class Shop {
    @RateLimited(policy = "set-at-run-time", key = "#order.customer.email.toLowerCase()")
    @RateLimited(key = "#order.customer.region + #order.addresses['home'].country")
    void place(Order<Customer> order) {}

    @RateLimited(
        key = "new dev.ratelimit.Caller(#id, null)",
        costExpression =
            "T(Math).max(#lines.?[quantity > 0].size(), #lines.![@prices.of(#this.sku)][0].intValue())")
    void quote(String id, List<Line> lines) {}
  }

  static class Misspelt {
    @RateLimited(key = "#emial")
    void reset(String email) {}
  }

  private static RuntimeHints hints;

  @BeforeAll
  static void processWithoutTheSecretsAndPoliciesOfRunTime() {
    hints = process(Shop.class);
  }

  @Test
  void everyScriptIsAResource() throws IOException {
    String folder = "dev/ratelimit/store/redis/";
    assertThat(
            new PathMatchingResourcePatternResolver()
                .getResources("classpath*:" + folder + "*.lua"))
        .isNotEmpty()
        .extracting(Resource::getFilename)
        .allMatch(name -> resource().forResource(folder + name).test(hints));
  }

  @Test
  void theSettingsCanBeBoundAndListed() {
    assertThat(RateLimitProperties.class.getNestMembers())
        .filteredOn(Class::isRecord)
        .hasSizeGreaterThan(5)
        .allSatisfy(
            type -> {
              assertThat(reflection().onConstructorInvocation(type.getDeclaredConstructors()[0]))
                  .accepts(hints);
              for (var component : type.getRecordComponents()) {
                assertThat(reflection().onMethodInvocation(component.getAccessor())).accepts(hints);
              }
            });
  }

  @Test
  void theLimitersOwnReflectionIsRegistered() throws Exception {
    assertThat(
            List.of(
                reflection().onFieldAccess(LettuceConnectionFactory.class, "configuration"),
                reflection().onFieldAccess(JedisConnectionFactory.class, "configuration"),
                reflection().onFieldAccess(JedisConnectionFactory.class, "clientConfig"),
                reflection().onFieldAccess(StandardPipeline.class, "first"),
                reflection().onFieldAccess(RequestMappingHandlerAdapter.class, "scheduler"),
                reflection()
                    .onMethodInvocation(HealthContributorRegistry.class, "unregisterContributor"),
                reflection()
                    .onFieldAccess(BasicAuthenticationFilter.class, "authenticationManager"),
                proxies().forInterfaces(HttpServletRequest.class),
                proxies().forInterfaces(RateLimited.class)))
        .allMatch(hint -> hint.test(hints));
  }

  @Test
  void whatExpressionsNameIsRegisteredAndNoMore() throws Exception {
    assertThat(
            List.of(
                Order.class.getMethod("customer"),
                Customer.class.getMethod("getEmail"),
                String.class.getMethod("toLowerCase"),
                Address.class.getMethod("country"),
                Line.class.getMethod("quantity"),
                Line.class.getMethod("sku"),
                List.class.getMethod("size"),
                Prices.class.getMethod("of", String.class),
                Long.class.getMethod("intValue"),
                Math.class.getMethod("max", int.class, int.class),
                Caller.class.getMethod("toString")))
        .allMatch(method -> reflection().onMethodInvocation(method).test(hints));
    assertThat(reflection().onFieldAccess(Customer.class, "region")).accepts(hints);
    assertThat(
            reflection()
                .onConstructorInvocation(Caller.class.getConstructor(String.class, String.class)))
        .accepts(hints);
    assertThat(reflection().onMethodInvocation(Line.class, "note")).rejects(hints);
  }

  @Test
  void aBadExpressionStopsTheBuild() {
    assertThatThrownBy(() -> process(Misspelt.class))
        .hasStackTraceContaining("The method has no parameter #emial");
  }

  private static RuntimeHints process(Class<?> bean) {
    try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
      TestPropertyValues.of("ratelimit.api-keys.acme.key=${UNSET_IN_THE_BUILD}").applyTo(context);
      context.register(RateLimitAutoConfiguration.class, bean);
      context.registerBean("prices", Prices.class);
      DefaultGenerationContext generation =
          new DefaultGenerationContext(
              new NameGenerator(ClassName.get("shop", "Application")),
              new InMemoryGeneratedFiles());
      new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
      return generation.getRuntimeHints();
    }
  }
}
