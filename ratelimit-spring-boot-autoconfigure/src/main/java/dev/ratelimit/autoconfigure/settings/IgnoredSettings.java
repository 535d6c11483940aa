package dev.ratelimit.autoconfigure.settings;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/**
 * Warns about properties that look like the limiter's but match no setting. Unlike a misspelt
 * setting in a file, they do not stop start-up, because they may belong to the platform or to the
 * application.
 */
final class IgnoredSettings {

  private static final Log log = LogFactory.getLog(Settings.LOGGER);

  /** Our prefix, also in the spellings that an application may use for settings of its own. */
  private static final Pattern PREFIX = Pattern.compile("(?i)rate[-_]?limit[._]");

  /** What Kubernetes and Docker define for a service whose name starts like our prefix. */
  private static final Pattern SERVICE_LINK =
      Pattern.compile("\\w+_(SERVICE_(HOST|PORT\\w*)=.*|PORT_\\d+_\\w+=.*|PORT=\\w+://.*)");

  /**
   * The settings of ratelimit-server, which checks them itself. Applications may share its file.
   */
  private static final Pattern SERVER_SETTING = Pattern.compile("(?i)ratelimit[._]server[._]");

  private IgnoredSettings() {}

  /**
   * Returns whether the name is the limiter's: not under {@code rate-limit}, and not the server's.
   */
  static boolean hasOurPrefix(ConfigurationPropertyName name) {
    return name.getElement(0, ConfigurationPropertyName.Form.ORIGINAL).equals("ratelimit")
        && !SERVER_SETTING.matcher(name.toString()).lookingAt();
  }

  static void warn(ConfigurableEnvironment environment) {
    for (PropertySource<?> source : environment.getPropertySources()) {
      if (source instanceof EnumerablePropertySource<?> settings) {
        boolean variables = source instanceof SystemEnvironmentPropertySource;
        for (String name : settings.getPropertyNames()) {
          if (PREFIX.matcher(name).lookingAt()
              && !SERVER_SETTING.matcher(name).lookingAt()
              && !SERVICE_LINK.matcher(name + "=" + settings.getProperty(name)).matches()
              && !isRead(name, variables)
              && !isInAPlaceholder(name, environment)) {
            warn(name, variables);
          }
        }
      }
    }
  }

  private static void warn(String name, boolean variable) {
    String rest = PREFIX.matcher(name).replaceFirst("").toLowerCase(Locale.ROOT);
    String nearest =
        SettingNames.nearest(
            List.of(StringUtils.tokenizeToStringArray(rest, variable ? "_" : ".[]")));
    String problem =
        "The %s %s is ignored, because the rate limiter has no such setting."
            .formatted(variable ? "environment variable" : "property", name);
    if (nearest != null) {
      String right = "ratelimit." + nearest;
      log.warn(
          problem
              + " Did you mean "
              + (variable
                  ? right.replace("-", "").replace('.', '_').toUpperCase(Locale.ROOT)
                  : right)
              + "?");
    } else if (name.toLowerCase(Locale.ROOT).startsWith("ratelimit")) {
      log.warn(
          problem
              + " The settings under ratelimit are "
              + SettingNames.of(RateLimitProperties.class).keySet()
              + ".");
    }
  }

  /** Binds this name alone, so that the answer follows Boot's own rules for spellings. */
  private static boolean isRead(String name, boolean variable) {
    Map<String, Object> alone = Map.of(name, "?");
    PropertySource<?> source =
        variable
            ? new SystemEnvironmentPropertySource(
                StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME, alone)
            : new MapPropertySource(name, alone);
    AtomicBoolean read = new AtomicBoolean();
    BindHandler observer =
        new BindHandler() {
          @Override
          public Object onSuccess(
              ConfigurationPropertyName bound,
              Bindable<?> target,
              BindContext context,
              Object result) {
            read.compareAndSet(false, context.getConfigurationProperty() != null);
            return result;
          }
        };
    try {
      new Binder(ConfigurationPropertySources.from(List.<PropertySource<?>>of(source)))
          .bind("ratelimit", Bindable.of(RateLimitProperties.class), observer);
      return read.get();
    } catch (BindException e) {
      // A setting rejected the dummy value, so the name is valid.
      return true;
    }
  }

  private static boolean isInAPlaceholder(String name, ConfigurableEnvironment environment) {
    Pattern placeholder =
        Pattern.compile("(?i)\\$\\{" + name.replaceAll("[\\W_]", "[-._]") + "[:}]");
    for (PropertySource<?> source : environment.getPropertySources()) {
      if (source instanceof EnumerablePropertySource<?> settings
          && Stream.of(settings.getPropertyNames())
              .anyMatch(
                  other ->
                      placeholder.matcher(String.valueOf(settings.getProperty(other))).find())) {
        return true;
      }
    }
    return false;
  }
}
