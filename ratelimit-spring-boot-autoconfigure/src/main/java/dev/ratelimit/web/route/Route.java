package dev.ratelimit.web.route;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** A path pattern with an optional method in front, such as {@code POST /api/**}. */
public record Route(@Nullable String method, PathPattern pattern) {

  private static final PathPatternParser ANY_CASE = new PathPatternParser();

  static {
    ANY_CASE.setCaseSensitive(false);
  }

  /**
   * Parses a route that is limited. It ignores letter case and a trailing slash, as an
   * application's routing may.
   */
  public static Route limited(String text) {
    return parse(text.replaceFirst("(?<=[^\\s/])/\\s*$", ""), ANY_CASE);
  }

  /** Parses a route that is left out. It matches only as written. */
  public static Route excluded(String text) {
    return parse(text, PathPatternParser.defaultInstance);
  }

  private static Route parse(String text, PathPatternParser parser) {
    String[] words = text.strip().split("\\s+", -1);
    String path = words[words.length - 1];
    if (words.length > 2 || !path.startsWith("/")) {
      throw new IllegalArgumentException(
          "Write a path that starts with /, with at most one method in front: POST /api/**.");
    }
    String method = words.length == 2 ? words[0].toUpperCase(Locale.ROOT) : null;
    if (method != null
        && !Arrays.asList(HttpMethod.values()).contains(HttpMethod.valueOf(method))) {
      throw new IllegalArgumentException(
          "'"
              + words[0]
              + "' is not a method. Use one of "
              + Arrays.toString(HttpMethod.values())
              + ".");
    }
    return new Route(method, parser.parse(path));
  }

  public boolean matches(String requestMethod, PathContainer path) {
    // Spring runs a GET handler for HEAD too.
    return (method == null
            || method.equals(requestMethod)
            || (method.equals("GET") && requestMethod.equals("HEAD")))
        && pattern.matches(path);
  }

  /** Returns the first of the routes that matches, or null. */
  public static @Nullable Route first(
      List<Route> routes, String requestMethod, PathContainer path) {
    for (Route route : routes) {
      if (route.matches(requestMethod, path)) {
        return route;
      }
    }
    return null;
  }

  /** Returns whether a request could match both. Any segment with a wildcard is taken to match. */
  public boolean overlaps(Route other) {
    if (method != null && other.method != null && !method.equals(other.method)) {
      return false;
    }
    String[] own = StringUtils.tokenizeToStringArray(patternText(), "/");
    String[] others = StringUtils.tokenizeToStringArray(other.patternText(), "/");
    for (int i = 0; i < Math.max(own.length, others.length); i++) {
      if (takesTheRest(own, i) || takesTheRest(others, i)) {
        return true;
      } else if (i >= own.length
          || i >= others.length
          || (isLiteral(own[i]) && isLiteral(others[i]) && !own[i].equalsIgnoreCase(others[i]))) {
        return false;
      }
    }
    return true;
  }

  private static boolean takesTheRest(String[] segments, int index) {
    return index < segments.length
        && (segments[index].equals("**") || segments[index].startsWith("{*"));
  }

  private static boolean isLiteral(String segment) {
    return segment.chars().noneMatch(c -> c == '*' || c == '?' || c == '{');
  }

  public boolean captures(String variable) {
    return Pattern.compile("\\{\\*?" + Pattern.quote(variable) + "[:}]")
        .matcher(pattern.getPatternString())
        .find();
  }

  public String patternText() {
    return pattern.getPatternString();
  }

  @Override
  public String toString() {
    return (method == null ? "" : method + " ") + pattern.getPatternString();
  }
}
