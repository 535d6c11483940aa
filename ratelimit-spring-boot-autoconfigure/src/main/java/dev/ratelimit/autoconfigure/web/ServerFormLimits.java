package dev.ratelimit.autoconfigure.web;

import dev.ratelimit.web.servlet.form.FormLimits;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.unit.DataSize;

/** Reads the embedded server's limits on the size of a form. */
final class ServerFormLimits {

  private ServerFormLimits() {}

  /** Returns the server's limit if the application has set one, else Tomcat's default. */
  static FormLimits read(Environment environment) {
    // Boot 3 gives Tomcat the higher default.
    long defaultFields =
        String.valueOf(SpringBootVersion.getVersion()).startsWith("3.") ? 10_000 : 1_000;
    return FormLimits.of(
        serverSetting(
                environment,
                DataSize.class,
                "tomcat.max-http-form-post-size",
                "jetty.max-http-form-post-size",
                "undertow.max-http-post-size")
            .orElse(DataSize.ofMegabytes(2))
            .toBytes(),
        serverSetting(
                environment,
                Long.class,
                "tomcat.max-parameter-count",
                "jetty.max-form-keys",
                "undertow.max-parameters")
            .orElse(defaultFields));
  }

  private static <T> Optional<T> serverSetting(
      Environment environment, Class<T> type, String... names) {
    return Stream.of(names)
        .map(name -> Binder.get(environment).bind("server." + name, type))
        .filter(BindResult::isBound)
        .map(BindResult::get)
        .findFirst();
  }
}
