package dev.ratelimit.testing;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.Tag;

/**
 * The web stack that {@link App} starts on. The build runs the tests twice, and the second time
 * chooses WebFlux.
 */
public final class Stack {

  public static final boolean WEBFLUX = "webflux".equals(System.getProperty("test.stack"));

  /** The settings that choose Jetty for servlets. */
  public static final String JETTY =
      """
      spring.autoconfigure.exclude:
        - org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration
        - org.springframework.boot.tomcat.autoconfigure.actuate.web.server.TomcatServletManagementContextAutoConfiguration
      """;

  /** Part of the contract over HTTP, which both stacks must keep. */
  @Retention(RetentionPolicy.RUNTIME)
  @Tag("contract")
  public @interface Both {}

  /** An exception within a class of the contract. */
  @Retention(RetentionPolicy.RUNTIME)
  @Tag("servlet")
  public @interface ServletOnly {}

  @Retention(RetentionPolicy.RUNTIME)
  @Tag("webflux")
  public @interface WebFluxOnly {}

  private Stack() {}
}
