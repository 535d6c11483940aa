package dev.ratelimit.policy;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.support.Names;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tiers that the settings name. Any other name, from a client or from code, is the default. */
public final class Tiers {

  public static final String ANONYMOUS = "anonymous";

  private final List<String> names;
  private final String defaultTier;
  private final Map<String, String> bySpelling = new HashMap<>();

  /** Takes distinct lower-case names, the default among them. */
  public Tiers(Collection<String> names, String defaultTier) {
    this.names = List.copyOf(names);
    this.defaultTier = defaultTier;
    for (String name : names) {
      bySpelling.put(name, name);
      bySpelling.put(name.toUpperCase(Locale.ROOT), name);
      bySpelling.put(Names.canonical(name), name);
    }
  }

  public List<String> names() {
    return names;
  }

  public String defaultTier() {
    return defaultTier;
  }

  /** Returns the tier of that name in any spelling, or null. */
  public @Nullable String find(String name) {
    String tier = bySpelling.get(name);
    return tier != null ? tier : bySpelling.get(Names.canonical(name));
  }

  /**
   * Returns the tier of that name in any spelling.
   *
   * @throws IllegalArgumentException if there is none
   */
  public String require(String name) {
    String tier = find(name);
    if (tier == null) {
      throw new IllegalArgumentException("There is no such tier. Name one of " + names + ".");
    }
    return tier;
  }

  /** Returns the tier of that name in any spelling, or the default. */
  public String resolve(@Nullable String name) {
    return name == null ? defaultTier : requireNonNullElse(find(name), defaultTier);
  }
}
