package dev.ratelimit.autoconfigure;

import dev.ratelimit.support.InvalidSettingException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/** The settings as they stand, and the step from one version of them to the next. */
final class SettingsInForce {

  private static final Log log = LogFactory.getLog(RateLimitAutoConfiguration.class);

  /** A part that is built from the settings. */
  @FunctionalInterface
  interface Part {
    /**
     * Gets ready, or throws, without changing anything. Returns what makes the change, which cannot
     * fail.
     */
    Runnable prepare(Settings next);
  }

  private final RateLimitProperties atStart;
  private final List<Part> parts = new CopyOnWriteArrayList<>();
  private volatile Settings current;
  private volatile @Nullable String refusedChange;

  SettingsInForce(Settings first) {
    this.atStart = first.properties();
    this.current = first;
  }

  Settings get() {
    return current;
  }

  @Nullable String refusedChange() {
    return refusedChange;
  }

  /** Parts are prepared, and then changed, in the order of adding. */
  void add(Part part) {
    parts.add(part);
  }

  /** Brings changed settings into force, all or none. */
  synchronized void reread(Environment environment) {
    Settings next;
    List<Runnable> changes;
    try {
      next = Settings.read(environment);
      requireSameFoundations(next.properties());
      changes = parts.stream().map(part -> part.prepare(next)).toList();
    } catch (InvalidSettingException | IllegalArgumentException e) {
      refusedChange = e.getMessage();
      log.error(
          "The changed rate limits are refused, and the old ones stay in force. " + e.getMessage());
      return;
    }
    changes.forEach(Runnable::run);
    if (refusedChange != null || !next.properties().equals(current.properties())) {
      log.info("The changed rate limits are in force.");
    }
    current = next;
    refusedChange = null;
  }

  private void requireSameFoundations(RateLimitProperties next) {
    Map<String, Function<RateLimitProperties, Object>> fixed =
        Map.of(
            "enabled",
            RateLimitProperties::enabled,
            "store",
            RateLimitProperties::store,
            "redis.*",
            RateLimitProperties::redis,
            "memory.*",
            RateLimitProperties::memory,
            "max-waiting",
            properties -> Optional.ofNullable(properties.maxWaiting()),
            "headers",
            RateLimitProperties::headers,
            "usage-path",
            properties -> Optional.ofNullable(properties.usagePath()),
            "api-key-cache-ttl",
            RateLimitProperties::apiKeyCacheTtl);
    fixed.forEach(
        (name, setting) -> {
          if (!setting.apply(next).equals(setting.apply(atStart))) {
            throw new InvalidSettingException(
                "ratelimit." + name,
                null,
                "It changes only with a restart. Restart, or change it back.");
          }
        });
  }
}
