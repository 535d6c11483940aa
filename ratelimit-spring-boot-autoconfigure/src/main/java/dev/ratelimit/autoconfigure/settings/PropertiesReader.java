package dev.ratelimit.autoconfigure.settings;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Names;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.util.unit.DataSize;

/**
 * Binds and validates the settings. Unlike Boot's own errors, these suggest the nearest valid name
 * and never print an API key.
 */
final class PropertiesReader {

  /** Deliberately broad, because the name may be misspelt. */
  private static final Pattern MAY_BE_SECRET =
      Pattern.compile("ratelimit\\.(ap|clients.*url|.*(key|secret|password|token))");

  private PropertiesReader() {}

  static RateLimitProperties read(Environment environment) {
    RateLimitProperties properties;
    try {
      properties =
          Binder.get(environment)
              .bindOrCreate(
                  "ratelimit", Bindable.of(RateLimitProperties.class), new StrictBindHandler());
    } catch (BindException e) {
      throw explain(e);
    }
    if (environment instanceof ConfigurableEnvironment sources) {
      IgnoredSettings.warn(sources);
    }
    validate(properties);
    return properties;
  }

  private static void validate(RateLimitProperties properties) {
    Duration timeout = properties.redis().timeout();
    require(
        timeout.compareTo(Duration.ofMillis(1)) >= 0
            && timeout.compareTo(Duration.ofMinutes(1)) <= 0,
        "redis.timeout",
        timeout,
        "Use a time from 1ms to 1m, such as 250ms.");
    Duration sync = properties.redis().syncInterval();
    require(
        sync.compareTo(Duration.ofMillis(50)) >= 0 && sync.compareTo(Duration.ofHours(1)) <= 0,
        "redis.sync-interval",
        sync,
        "Use a time from 50ms to 1h, such as 500ms.");
    require(
        !properties.apiKeyCacheTtl().isNegative(),
        "api-key-cache-ttl",
        properties.apiKeyCacheTtl(),
        "Use a time such as 1m.");
    String prefix = requireNonNullElse(properties.redis().keyPrefix(), "");
    require(
        !prefix.contains("${"),
        "redis.key-prefix",
        prefix,
        "The placeholder has no value. Set the variable that it names.");
    int maxWaiting = requireNonNullElse(properties.maxWaiting(), 0);
    require(maxWaiting >= 0, "max-waiting", maxWaiting, "Use 0 or more.");
    DataSize maxSize = requireNonNullElse(properties.memory().maxSize(), DataSize.ofMegabytes(1));
    require(
        maxSize.toKilobytes() >= 1,
        "memory.max-size",
        maxSize,
        "Give a size with its unit, such as 64MB.");
    require(
        properties.memory().maxKeys() > 0,
        "memory.max-keys",
        properties.memory().maxKeys(),
        "Use 1 or more.");
    require(
        properties.apiKeyHeader().matches("[\\w-]+"),
        "api-key-header",
        properties.apiKeyHeader(),
        "Give a header's name, such as X-API-Key.");
  }

  private static void require(boolean condition, String setting, Object value, String action) {
    if (!condition) {
      throw new InvalidSettingException("ratelimit." + setting, value, action);
    }
  }

  private static InvalidSettingException explain(BindException failure) {
    if (failure.getCause() instanceof UnboundConfigurationPropertiesException unbound) {
      ConfigurationProperty property = unbound.getUnboundProperties().iterator().next();
      return invalid(property.getName(), property, SettingNames.fixFor(property.getName()));
    }
    return invalid(
        failure.getName(),
        failure.getProperty(),
        expected(failure.getTarget().getType().toClass()));
  }

  private static InvalidSettingException invalid(
      ConfigurationPropertyName name, @Nullable ConfigurationProperty property, String action) {
    boolean secret = MAY_BE_SECRET.matcher(name.toString()).lookingAt();
    // In "api-keys.x: pro", the x may be the API key itself, so it is not printed.
    String shown = name.toString().replaceFirst("^(ratelimit\\.api-keys)[.\\[][^.]*$", "$1.<id>");
    return new InvalidSettingException(
        shown, secret || property == null ? null : property.getValue(), action);
  }

  private static String expected(Class<?> type) {
    if (type.isEnum()) {
      return "Use one of "
          + Arrays.stream(type.getEnumConstants())
              .map(value -> Names.ofConstant((Enum<?>) value))
              .toList()
          + ".";
    } else if (type.isRecord()) {
      return "It takes no value of its own. Its nested settings are "
          + SettingNames.of(type).keySet()
          + ".";
    } else if (type == Duration.class) {
      return "Use a time such as 250ms, 2s or 1m.";
    } else if (type == boolean.class || type == Boolean.class) {
      return "Use true or false.";
    } else if (type == ZoneId.class) {
      return "Use a zone's id, such as UTC or Europe/Berlin.";
    } else if (type == long.class || type == int.class) {
      return "Use a whole number.";
    } else if (type == Map.class) {
      return "It takes no value of its own. Put named entries below it.";
    }
    return "Check its indentation, and that a list's entries are numbered from 0.";
  }

  /** Fails on a property under our prefix that no setting takes. */
  private static final class StrictBindHandler extends NoUnboundElementsBindHandler {

    StrictBindHandler() {
      super(BindHandler.DEFAULT, new UnboundElementsSourceFilter());
    }

    @Override
    public void onFinish(
        ConfigurationPropertyName name,
        Bindable<?> target,
        BindContext context,
        @Nullable Object result)
        throws Exception {
      try {
        super.onFinish(name, target, context, result);
      } catch (UnboundConfigurationPropertiesException e) {
        // Boot takes rate-limit for our prefix too, but an application may have its own
        // settings there.
        Set<ConfigurationProperty> ours = new TreeSet<>(e.getUnboundProperties());
        ours.removeIf(property -> !IgnoredSettings.hasOurPrefix(property.getName()));
        if (!ours.isEmpty()) {
          throw new UnboundConfigurationPropertiesException(ours);
        }
      }
    }
  }
}
