package dev.ratelimit.policy;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One part of what a policy counts by.
 *
 * @param name the header, parameter or path variable; empty for the other kinds
 */
public record KeyPart(Kind kind, String name) {

  public static final List<KeyPart> CALLER = List.of(new KeyPart(Kind.CALLER, ""));
  public static final List<KeyPart> IP = List.of(new KeyPart(Kind.IP, ""));
  public static final List<KeyPart> GLOBAL = List.of(new KeyPart(Kind.GLOBAL, ""));

  private static final Pattern SYNTAX =
      Pattern.compile("(?i)(caller|ip|global|route)|(header|param|path)\\s*:\\s*(\\S+)");

  /** What a part reads from the request. */
  public enum Kind {
    CALLER,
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
          "Use caller, ip, global, route, header:<name>, param:<name> or path:<variable>.");
    }
    String kind = requireNonNullElse(matcher.group(1), matcher.group(2));
    return new KeyPart(
        Kind.valueOf(kind.toUpperCase(Locale.ROOT)), requireNonNullElse(matcher.group(3), ""));
  }

  @Override
  public String toString() {
    return kind.name().toLowerCase(Locale.ROOT) + (name.isEmpty() ? "" : ":" + name);
  }
}
