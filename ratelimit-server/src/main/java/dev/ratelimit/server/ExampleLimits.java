package dev.ratelimit.server;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.logging.DeferredLogFactory;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.io.ClassPathResource;

/**
 * Gives a server without any limits those of {@code example-limits.yml}. As ordinary defaults, they
 * would be merged with an operator's own, and the example's API keys would stay valid.
 */
final class ExampleLimits implements EnvironmentPostProcessor {

  private static final String FILE = "example-limits.yml";

  private final Log log;

  ExampleLimits(DeferredLogFactory logs) {
    this.log = logs.getLog(ExampleLimits.class);
  }

  @Override
  public void postProcessEnvironment(
      ConfigurableEnvironment environment, SpringApplication application) {
    Binder binder = Binder.get(environment);
    if (Stream.of("ratelimit.tiers", "ratelimit.policies", "ratelimit.api-keys")
        .anyMatch(
            name -> binder.bind(name, Bindable.mapOf(String.class, Object.class)).isBound())) {
      return;
    }
    try {
      new YamlPropertySourceLoader()
          .load(FILE, new ClassPathResource(FILE))
          .forEach(environment.getPropertySources()::addLast);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    log.warn(
        "No limits are set, so the example limits apply. Give your own with --spring.config.import=limits.yml.");
  }
}
