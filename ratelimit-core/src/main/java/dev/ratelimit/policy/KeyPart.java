package dev.ratelimit.policy;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One part of what a policy counts by.
 *
 * @param name the header, parameter, path variable or claim; empty for the other kinds
 * @param ignoreCase whether values are trimmed and case-folded
 */
public record KeyPart(Kind kind, String name, boolean ignoreCase) {

  public static final List<KeyPart> CALLER = List.of(new KeyPart(Kind.CALLER, "", false));
  public static final List<KeyPart> IP = List.of(new KeyPart(Kind.IP, "", false));
  public static final List<KeyPart> GLOBAL = List.of(new KeyPart(Kind.GLOBAL, "", false));

  private static final Pattern SYNTAX =
      Pattern.compile(
          "(?i)(caller|user|username|ip|global|route)"
              + "|(header|param|path|claim)\\s*:\\s*(\\S+)(\\s+ignore[-_]?case)?");

  /** What a part reads from the request. */
  public enum Kind {
    CALLER,
    USER,
    CLAIM,
    USERNAME,
    IP,
    GLOBAL,
    ROUTE,
    HEADER,
    PARAM,
    PATH
  }

  public static KeyPart parse(String text) {
    Matcher matcher = SYNTAX.matcher(text.strip());
    if (!matcher.matches()) {
      throw new IllegalArgumentException(
          "Use caller, user, username, ip, global, route, claim:<name>, header:<name>, param:<name> or path:<variable>."
              + " A part with a name may end in ignore-case, as in 'param:email ignore-case'.");
    }
    Kind kind =
        Kind.valueOf(
            requireNonNullElse(matcher.group(1), matcher.group(2)).toUpperCase(Locale.ROOT));
    return new KeyPart(
        kind,
        requireNonNullElse(matcher.group(3), ""),
        kind == Kind.USERNAME || matcher.group(4) != null);
  }

  /** Returns whether a key has a part of that kind. */
  public static boolean includes(List<KeyPart> key, Kind kind) {
    return key.stream().anyMatch(part -> part.kind == kind);
  }

  /** Returns the spelling under which a value is counted. */
  public String normalize(String value) {
    return ignoreCase ? foldCase(trim(value)) : value;
  }

  @Override
  public String toString() {
    String word = kind.name().toLowerCase(Locale.ROOT);
    return name.isEmpty() ? word : word + ":" + name + (ignoreCase ? " ignore-case" : "");
  }

  /** Removes all that {@link String#trim} or {@link String#strip} would, and no-break spaces. */
  private static String trim(String value) {
    int start = 0;
    int end = value.length();
    while (start < end && isPadding(value.charAt(start))) {
      start++;
    }
    while (start < end && isPadding(value.charAt(end - 1))) {
      end--;
    }
    return value.substring(start, end);
  }

  private static boolean isPadding(char c) {
    return c <= ' ' || Character.isSpaceChar(c);
  }

  /** Lowers each letter by itself, so that a dotted capital I gives i, and a sharp s gives ss. */
  private static String foldCase(String value) {
    return lowerEach(lowerEach(value).toUpperCase(Locale.ROOT));
  }

  private static String lowerEach(String value) {
    StringBuilder lower = new StringBuilder(value.length());
    value.codePoints().map(Character::toLowerCase).forEach(lower::appendCodePoint);
    return lower.toString();
  }
}
