package dev.ratelimit.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.Contexts;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;

/** Each bean is compiled here, so that a row is one line and can leave out {@code -parameters}. */
class AnnotationErrorsTest {

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          @RateLimited("1/s") private void m() {}                           | Bad.m. Spring's proxies cannot intercept
          @RateLimited("1/s") public static void m() {}                     | proxies cannot intercept
          @RateLimited("1/s") public final void m() {}                      | proxies cannot intercept
          @RateLimited("1/fortnight") void m() {}                           | Bad.m = '1/fortnight'
          @RateLimited(policy = "reprots") void m() {}                      | name one of [reports]
          @RateLimited(value = "1/s", algorithm = "gcra") void m() {}       | Use one of [token-bucket,
          @RateLimited(policy = "reports", algorithm = "fixed-window") void m() {} | applies only to limits in the annotation
          @RateLimited void m() {}                                          | Define ratelimit.tiers
          @RateLimited(value = "1/s", policy = "reports") void m() {}       | limits or a policy
          @RateLimited(value = "1/s", cost = -1) void m() {}                | cost = '-1'
          @RateLimited(value = "1/s", cost = 1, costExpression = "1") void m() {} | cost or costExpression
          @RateLimited(value = "1/s", key = "#a +") void m(int a) {}        | not valid SpEL
          @RateLimited(value = "1/s", key = "#emial") void m(int email) {}  | no parameter #emial. It has [email]
          @RateLimited(value = "1/s", key = "email") void m(int email) {}   | Write #name
          @RateLimited(value = "1/s", key = "@nope.id()") void m() {}       | no bean @nope
          @RateLimited(policy = "reports") @RateLimited(policy = "reports") void m() {} | Keep one
          """)
  void aWrongAnnotationStopsStartUp(String method, String message) throws Exception {
    assertThat(startUpError(method, "-parameters", false)).contains(message);
  }

  @Test
  void aNamedParameterNeedsTheCompilerFlag() throws Exception {
    assertThat(
            startUpError(
                "@RateLimited(value = \"1/s\", key = \"#email\") void m(String email) {}",
                "-g",
                false))
        .contains("Compile it with -parameters");
  }

  @Test
  void aLazyBeanIsCheckedToo() throws Exception {
    assertThat(startUpError("@RateLimited(\"often\") void m() {}", "-g", true)).contains("'often'");
  }

  private String startUpError(String method, String flag, boolean lazy) throws Exception {
    Path source =
        Files.writeString(
            directory.resolve("Bad.java"),
            "import dev.ratelimit.*; public class Bad { " + method + " }");
    String api =
        Path.of(RateLimited.class.getProtectionDomain().getCodeSource().getLocation().toURI())
            .toString();
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, flag, "-proc:none", "-cp", api, source.toString()))
        .isZero();
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {directory.toUri().toURL()}, getClass().getClassLoader())) {
      RootBeanDefinition bean = new RootBeanDefinition(loader.loadClass("Bad"));
      bean.setLazyInit(lazy);
      return Contexts.startUpError(
          Contexts.with("ratelimit.policies.reports.limits=1/s")
              .withInitializer(
                  context ->
                      ((BeanDefinitionRegistry) context).registerBeanDefinition("bad", bean)));
    }
  }
}
