package dev.ratelimit.autoconfigure.settings;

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

/** Holds the current settings, and applies changes to them at run time. */
public final class SettingsInForce {

  private static final Log log = LogFactory.getLog(Settings.LOGGER);

  /** A part that is built from the settings. */
  @FunctionalInterface
  public interface Part {
    /**
     * Validates the new settings without changing anything, and throws if they are invalid. Returns
     * the action that applies them, which cannot fail.
     */
    Runnable prepare(Settings next);
  }

  private final RateLimitProperties atStart;
  private final List<Part> parts = new CopyOnWriteArrayList<>();
  private volatile Settings current;
  private volatile @Nullable String refusedChange;

  public SettingsInForce(Settings first) {
    this.atStart = first.properties();
    this.current = first;
  }

  public Settings get() {
    return current;
  }

  public @Nullable String refusedChange() {
    return refusedChange;
  }

  /** Adds a part. Parts are prepared, and then applied, in the order in which they were added. */
  public void add(Part part) {
    parts.add(part);
  }

  /** Reads the settings again, and applies either all of the changes or none. */
  public synchronized void reread(Environment environment) {
    Settings next;
    List<Runnable> changes;
    try {
      next = Settings.read(environment);
      requireNoRestartNeeded(next.properties());
      changes = parts.stream().map(part -> part.prepare(next)).toList();
    } catch (InvalidSettingException | IllegalArgumentException e) {
      refusedChange = e.getMessage();
      log.error(
          "The changed ratelimit settings were not applied, so the previous ones stay in force. "
              + e.getMessage());
      return;
    }
    changes.forEach(Runnable::run);
    if (refusedChange != null || !next.properties().equals(current.properties())) {
      log.info("The changed rate limits are in force.");
    }
    current = next;
    refusedChange = null;
  }

  private void requireNoRestartNeeded(RateLimitProperties next) {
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
                "This setting changes only with a restart. Restart the application, or undo the change.");
          }
        });
  }
}
