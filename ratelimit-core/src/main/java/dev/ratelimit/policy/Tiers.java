package dev.ratelimit.policy;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.support.Names;
import dev.ratelimit.support.Texts;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The configured tiers. Any other name resolves to the default tier. */
public final class Tiers {

  public static final String ANONYMOUS = "anonymous";

  private static final Logger log = LoggerFactory.getLogger(Tiers.class);
  private static final int MAX_WARNINGS = 100;
  private static final int LONGEST_SHOWN_NAME = 64;

  private final LongAdder unknownTotal = new LongAdder();
  private final Set<String> warnedOf = ConcurrentHashMap.newKeySet();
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

  /** Returns the tier of that name in any spelling, or the default. An unknown name is reported. */
  public String resolve(@Nullable String name) {
    // Every caller without a login has this tier, which need not be defined.
    String tier =
        name == null
            ? defaultTier
            : name.equals(ANONYMOUS) ? bySpelling.getOrDefault(ANONYMOUS, defaultTier) : find(name);
    if (name != null && tier == null) {
      reportUnknown(name);
    }
    return requireNonNullElse(tier, defaultTier);
  }

  /** Counts a caller's tier that the settings do not name, and warns of it once. */
  private void reportUnknown(String name) {
    unknownTotal.increment();
    String shown = Texts.truncate(name, LONGEST_SHOWN_NAME);
    if (warnedOf.size() < MAX_WARNINGS && warnedOf.add(shown)) {
      log.warn(
          "A caller has the tier '{}', which is not one of {}. The default tier '{}' applies.",
          shown.replaceAll("\\p{Cntrl}", "?"),
          names,
          defaultTier);
    }
  }

  /** Returns how often a caller's tier was unknown. */
  public long unknownTotal() {
    return unknownTotal.sum();
  }

  /** Carries over the total from the tiers that these replace. */
  void inheritTotals(Tiers predecessor) {
    unknownTotal.add(predecessor.unknownTotal());
  }
}
