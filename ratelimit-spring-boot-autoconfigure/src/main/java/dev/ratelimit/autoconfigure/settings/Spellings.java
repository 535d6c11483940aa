package dev.ratelimit.autoconfigure.settings;

import dev.ratelimit.support.Names;
import java.util.LinkedHashMap;
import java.util.Map;

/** Handles relaxed binding in maps, where {@code my-tier} and {@code mytier} are one key. */
final class Spellings {

  private Spellings() {}

  /**
   * Merges the keys that spell one name. The binder gives them all the winning value, and the last
   * key comes from a file, which keeps the dashes that an environment variable drops.
   */
  static <V> Map<String, V> merge(Map<String, V> bound) {
    Map<String, String> spelling = new LinkedHashMap<>();
    bound.keySet().forEach(key -> spelling.put(Names.canonical(key), key));
    Map<String, V> merged = new LinkedHashMap<>();
    bound.forEach((key, value) -> merged.putIfAbsent(spelling.get(Names.canonical(key)), value));
    return merged;
  }
}
