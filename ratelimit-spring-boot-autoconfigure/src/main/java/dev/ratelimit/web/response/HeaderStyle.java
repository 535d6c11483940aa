package dev.ratelimit.web.response;

import dev.ratelimit.support.Names;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;

/** One convention for telling a client about its allowance. */
public enum HeaderStyle {
  X_RATELIMIT,
  GITHUB,
  IETF,
  NONE;

  /**
   * Parses a choice of styles.
   *
   * @throws IllegalArgumentException if one is unknown, or they contradict each other
   */
  public static Set<HeaderStyle> parse(String commaSeparated) {
    Set<HeaderStyle> styles = EnumSet.noneOf(HeaderStyle.class);
    for (String name : commaSeparated.split(",", -1)) {
      styles.add(
          Arrays.stream(values())
              .filter(style -> Names.canonical(style.name()).equals(Names.canonical(name)))
              .findAny()
              .orElseThrow(
                  () -> new IllegalArgumentException("Use x-ratelimit, github, ietf or none.")));
    }
    if (styles.contains(NONE) && styles.size() > 1) {
      throw new IllegalArgumentException("Use none alone, or leave it out.");
    }
    if (styles.contains(X_RATELIMIT) && styles.contains(GITHUB)) {
      throw new IllegalArgumentException(
          "x-ratelimit and github give X-RateLimit-Reset different meanings. Keep one.");
    }
    return styles;
  }
}
