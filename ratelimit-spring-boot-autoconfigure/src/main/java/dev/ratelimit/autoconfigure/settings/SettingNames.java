package dev.ratelimit.autoconfigure.settings;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.support.Names;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.ResolvableType;

/** Knows which settings exist, to say what a misspelt one should be. */
final class SettingNames {

  private SettingNames() {}

  /**
   * Returns the settings of one of the records in {@link RateLimitProperties}, with their types.
   */
  static Map<String, ResolvableType> of(Class<?> record) {
    Map<String, ResolvableType> settings = new LinkedHashMap<>();
    for (RecordComponent component : record.getRecordComponents()) {
      settings.put(
          DataObjectPropertyName.toDashedForm(component.getName()),
          ResolvableType.forType(component.getGenericType()));
    }
    return settings;
  }

  static String fixFor(ConfigurationPropertyName name) {
    ResolvableType type = ResolvableType.forClass(RateLimitProperties.class);
    for (int i = 1; i < name.getNumberOfElements(); i++) {
      if (type.hasGenerics()) {
        type = type.getGeneric(type.getGenerics().length - 1);
      } else if (type.toClass().isRecord()) {
        Map<String, ResolvableType> settings = of(type.toClass());
        String written = name.getElement(i, ConfigurationPropertyName.Form.UNIFORM);
        String nearest =
            Collections.max(
                settings.keySet(),
                Comparator.comparingInt(setting -> similarity(written, setting)));
        if (!Names.canonical(nearest).equals(written)) {
          boolean close = similarity(written, nearest) >= written.length() / 2;
          return "There is no such setting. "
              + (close ? "Did you mean '" + nearest + "'? " : "")
              + "The settings under "
              + name.chop(i)
              + " are "
              + settings.keySet()
              + ".";
        }
        type = requireNonNull(settings.get(nearest));
      }
    }
    return "There is no such setting. Check its indentation.";
  }

  /**
   * Returns the setting that these words are most like, without the prefix, or null if none is
   * close. An environment variable does not show which words make one name, so each grouping is
   * tried.
   */
  static @Nullable String nearest(List<String> words) {
    return guesses(ResolvableType.forClass(RateLimitProperties.class), words)
        .max(Comparator.comparingInt(Guess::similarity))
        .map(guess -> guess.name().substring(1))
        .orElse(null);
  }

  private record Guess(String name, int similarity) {
    Guess after(String element, int elementSimilarity) {
      return new Guess("." + element + name, similarity + elementSimilarity);
    }
  }

  private static Stream<Guess> guesses(ResolvableType type, List<String> words) {
    boolean record = type.toClass().isRecord();
    boolean map = type.toClass() == Map.class;
    if (words.isEmpty()) {
      return record || map ? Stream.empty() : Stream.of(new Guess("", 0));
    }
    List<Guess> guesses = new ArrayList<>();
    for (int end = 1; end <= words.size(); end++) {
      String written = String.join("-", words.subList(0, end));
      String letters = Names.canonical(written);
      List<String> rest = words.subList(end, words.size());
      if (record) {
        of(type.toClass())
            .forEach(
                (setting, inner) -> {
                  int similarity = similarity(letters, setting);
                  // A common prefix counts as a match, as in "policy" and "policies".
                  boolean sameStart =
                      letters.length() > 4
                          && Names.canonical(setting)
                              .startsWith(letters.substring(0, letters.length() - 1));
                  if (sameStart || similarity >= letters.length() / 2) {
                    guesses(inner, rest)
                        .forEach(guess -> guesses.add(guess.after(setting, similarity)));
                  }
                });
      } else if (map || (type.hasGenerics() && written.matches("\\d+"))) {
        guesses(type.getGeneric(map ? 1 : 0), rest)
            .forEach(guess -> guesses.add(guess.after(written, 0)));
      }
    }
    return guesses.stream();
  }

  /** Returns the number of letters that both names have, minus the number that only one has. */
  private static int similarity(String written, String setting) {
    StringBuilder unmatched = new StringBuilder(Names.canonical(setting));
    int shared = 0;
    for (int i = 0; i < written.length(); i++) {
      int at = unmatched.indexOf(written.substring(i, i + 1));
      if (at >= 0) {
        unmatched.deleteCharAt(at);
        shared++;
      }
    }
    return shared - unmatched.length() - (written.length() - shared);
  }
}
