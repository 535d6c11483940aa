package dev.ratelimit.support;

import java.util.Locale;
import java.util.regex.Pattern;

/** Names of tiers and policies, which match as loosely as Spring Boot's property names do. */
public final class Names {

  private static final Pattern PUNCTUATION = Pattern.compile("[-_.\\s]");

  private Names() {}

  /** Returns an enum constant as the settings spell it. */
  public static String ofConstant(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Returns the one spelling of {@code Pro-Plus}, {@code PRO_PLUS} and {@code proplus}. */
  public static String canonical(String name) {
    return PUNCTUATION.matcher(name.toLowerCase(Locale.ROOT)).replaceAll("");
  }
}
