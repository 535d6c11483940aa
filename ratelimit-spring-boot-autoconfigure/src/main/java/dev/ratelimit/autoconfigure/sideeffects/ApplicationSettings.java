package dev.ratelimit.autoconfigure.sideeffects;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;

/** Tells which settings the application has, from any source and in any spelling. */
final class ApplicationSettings {

  private final Environment environment;

  ApplicationSettings(Environment environment) {
    this.environment = environment;
  }

  String get(String name) {
    return Binder.get(environment).bind(name, String.class).orElseGet(() -> "").strip();
  }

  boolean hasAnyUnder(String prefix) {
    return under(prefix).findAny().isPresent();
  }

  /**
   * Returns whether a name or a value under the prefix holds the word. Only letters are compared,
   * so {@code redisratelimiter} finds both {@code redis-rate-limiter} and {@code redisRateLimiter}.
   */
  boolean mention(String prefix, String word) {
    return under(prefix)
        .map(
            setting ->
                setting.getName() + environment.resolvePlaceholders(setting.getValue().toString()))
        .anyMatch(text -> text.toLowerCase(Locale.ROOT).replaceAll("[^a-z]", "").contains(word));
  }

  /** Returns the health groups, each with the contributors that it includes by name. */
  Map<String, List<String>> healthGroups() {
    Binder binder = Binder.get(environment);
    ConfigurationPropertyName root =
        ConfigurationPropertyName.of("management.endpoint.health.group");
    int size = root.getNumberOfElements();
    Map<String, List<String>> groups = new HashMap<>();
    under(root.toString())
        .map(setting -> setting.getName().chop(size + 1))
        .forEach(
            group ->
                groups.put(
                    group.getElement(size, ConfigurationPropertyName.Form.ORIGINAL),
                    binder
                        .bind(group.append("include"), Bindable.listOf(String.class))
                        .orElseGet(List::of)));
    return groups;
  }

  private Stream<ConfigurationProperty> under(String prefix) {
    ConfigurationPropertyName parent = ConfigurationPropertyName.of(prefix);
    List<ConfigurationProperty> found = new ArrayList<>();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names) {
        names.stream()
            .filter(parent::isAncestorOf)
            .map(source::getConfigurationProperty)
            .filter(Objects::nonNull)
            .forEach(found::add);
      }
    }
    return found.stream();
  }
}
