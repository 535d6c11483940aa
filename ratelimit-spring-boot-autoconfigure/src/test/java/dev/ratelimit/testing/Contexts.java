package dev.ratelimit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.support.InvalidSettingException;
import java.util.concurrent.atomic.AtomicReference;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;

/** Application contexts with the limiter alone, on the memory store. */
public final class Contexts {

  private Contexts() {}

  public static ApplicationContextRunner with(String... properties) {
    return new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                PropertyPlaceholderAutoConfiguration.class,
                AopAutoConfiguration.class,
                RateLimitAutoConfiguration.class))
        .withPropertyValues("ratelimit.store=memory")
        .withPropertyValues(properties);
  }

  /** Returns the message of the wrong setting that stops the context. */
  public static String startUpError(ApplicationContextRunner runner) {
    AtomicReference<String> message = new AtomicReference<>();
    runner.run(
        context -> {
          assertThat(context).hasFailed();
          Throwable cause = NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure());
          assertThat(cause).isInstanceOf(InvalidSettingException.class);
          message.set(cause.getMessage());
        });
    return message.get();
  }
}
