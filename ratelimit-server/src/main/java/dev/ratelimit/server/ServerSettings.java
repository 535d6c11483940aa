package dev.ratelimit.server;

import dev.ratelimit.support.InvalidSettingException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;

/**
 * The settings under {@code ratelimit.server}.
 *
 * @param token what a caller must send to get a decision
 * @param actuatorToken what an operator must send to reach Actuator
 * @param maxWait the longest that a request waits for a slot in a leaky bucket
 */
public record ServerSettings(
    @Nullable String token, @Nullable String actuatorToken, @DefaultValue("1s") Duration maxWait) {

  private static final String PREFIX = "ratelimit.server";

  /** Unlike Boot's own errors, these never print a value, which may be a token. */
  static ServerSettings read(Environment environment) {
    ServerSettings settings;
    try {
      settings =
          Binder.get(environment)
              .bindOrCreate(
                  PREFIX,
                  Bindable.of(ServerSettings.class),
                  new NoUnboundElementsBindHandler(
                      BindHandler.DEFAULT, new UnboundElementsSourceFilter()));
    } catch (BindException e) {
      throw new InvalidSettingException(
          (e.getCause() instanceof UnboundConfigurationPropertiesException unbound
                  ? unbound.getUnboundProperties().iterator().next().getName()
                  : e.getName())
              .toString(),
          null,
          "The settings under ratelimit.server are token, actuator-token and max-wait. max-wait is a time such as 1s.");
    }
    settings.validate();
    return settings;
  }

  @Override
  public String toString() {
    return "ServerSettings";
  }

  private void validate() {
    requireUsable("token", token);
    requireUsable("actuator-token", actuatorToken);
    if (token != null && token.equals(actuatorToken)) {
      throw new InvalidSettingException(
          PREFIX + ".actuator-token",
          null,
          "It is the same as ratelimit.server.token, so every proxy could change limits. Choose another.");
    }
    if (maxWait.toMillis() < 1 || maxWait.compareTo(Duration.ofHours(1)) > 0) {
      throw new InvalidSettingException(
          PREFIX + ".max-wait", maxWait, "Use a time from 1ms to 1h, such as 1s.");
    }
  }

  private static void requireUsable(String name, @Nullable String token) {
    if (token != null && token.contains("${")) {
      throw new InvalidSettingException(
          PREFIX + "." + name,
          null,
          "The value names an environment variable that is not set. Set that variable.");
    } else if (token != null && !token.matches("\\p{Graph}+")) {
      throw new InvalidSettingException(
          PREFIX + "." + name,
          null,
          "Use visible ASCII characters without spaces, such as the output of 'openssl rand -hex 32'.");
    }
  }
}
