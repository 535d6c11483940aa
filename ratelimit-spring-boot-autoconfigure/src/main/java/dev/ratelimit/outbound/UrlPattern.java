package dev.ratelimit.outbound;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.PathContainer;
import org.springframework.util.PatternMatchUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/**
 * A pattern such as {@code POST https://*.example.com/v1/**}.
 *
 * @param method empty for any
 * @param origin the scheme, host and port, in lower case
 */
public record UrlPattern(String method, String origin, PathPattern path) {

  /** By origin, then by path, then by method. The path with the later first wildcard wins. */
  static final Comparator<UrlPattern> MOST_SPECIFIC_FIRST =
      Comparator.comparing((UrlPattern pattern) -> pattern.origin.contains("*"))
          .thenComparing(pattern -> -pattern.origin.length())
          .thenComparing(pattern -> -literalLength(pattern.path.getPatternString()))
          .thenComparing(UrlPattern::path, PathPattern.SPECIFICITY_COMPARATOR)
          .thenComparing(pattern -> pattern.method.isEmpty());

  private static final Pattern SYNTAX =
      Pattern.compile(
          "(?i)(?:(?<method>[a-z]+) +)?(?<scheme>https?)://"
              + "(?<authority>(?:[\\w.*-]+|\\[[\\da-f:.]+])(?::(?:\\d{1,5}|\\*))?)"
              + "(?<path>/[^?#\\s]*)?");

  /** A list of methods, or its first one alone, since a setting's value is split at commas. */
  private static final Pattern SEVERAL_METHODS =
      Pattern.compile("(?i)(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE)(?:$| *[,|]| +[a-z]+ )");

  /**
   * Finds the origin in a text. It does not match if an {@code @} makes the end of the user info
   * ambiguous.
   */
  private static final Pattern ORIGIN_IN_TEXT =
      Pattern.compile("[\\w ,|]*?(\\w+://)(?:[^/?#]*@)?([\\w.*:\\[\\]-]*+)[^@]*");

  /**
   * Parses a pattern. A path without wildcards is a prefix, so no path means the whole host.
   *
   * @throws IllegalArgumentException with a message that says what to write instead
   */
  public static UrlPattern parse(String text) {
    Matcher parts = SYNTAX.matcher(text.strip());
    if (SEVERAL_METHODS.matcher(text.strip()).lookingAt()) {
      throw new IllegalArgumentException(
          "Write one method for each pattern, as in GET https://api.example.com, POST https://api.example.com.");
    }
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          text.contains("${")
              ? "The placeholder has no value. Set the variable that it names."
              : "Write a scheme, a host and a path pattern, as in https://api.example.com/**, with no user or query.");
    }
    String method = requireNonNullElse(parts.group("method"), "").toUpperCase(Locale.ROOT);
    if (!method.isEmpty() && !List.of(HttpMethod.values()).contains(HttpMethod.valueOf(method))) {
      throw new IllegalArgumentException("'" + method + "' is not an HTTP method.");
    }
    String path = requireNonNullElse(parts.group("path"), "/");
    try {
      return new UrlPattern(
          method,
          origin(parts.group("scheme"), parts.group("authority")),
          PathPatternParser.defaultInstance.parse(
              literalLength(path) == path.length() ? path.replaceFirst("/?$", "/**") : path));
    } catch (PatternParseException e) {
      // The parser's message may quote the path.
      throw new IllegalArgumentException(
          "Its path is not valid at character " + (e.getPosition() + 1) + ".", e);
    }
  }

  /**
   * Returns the origin in a text that may be malformed, or null if it has none. Any other part may
   * hold a credential, and must not be shown.
   */
  public static @Nullable String originToShow(String text) {
    Matcher parts = ORIGIN_IN_TEXT.matcher(text.strip());
    return parts.matches() ? parts.group(1) + parts.group(2) : null;
  }

  /**
   * Returns the URL's origin. It reads the authority, since {@code URI} gives no host for a name
   * with an underscore.
   */
  static String originOf(URI url) {
    String authority = requireNonNullElse(url.getRawAuthority(), "");
    return origin(
        requireNonNullElse(url.getScheme(), ""),
        authority.substring(authority.lastIndexOf('@') + 1));
  }

  boolean matches(HttpMethod requestMethod, String requestOrigin, URI url) {
    if (!(method.isEmpty() || requestMethod.matches(method))
        || !PatternMatchUtils.simpleMatch(origin, requestOrigin)) {
      return false;
    }
    String requestPath = requireNonNullElse(url.getRawPath(), "");
    return path.matches(PathContainer.parsePath(requestPath.isEmpty() ? "/" : requestPath));
  }

  /** Returns how many characters come before the first wildcard or variable. */
  private static int literalLength(String path) {
    return path.split("[*{]", 2)[0].length();
  }

  private static String origin(String scheme, String authority) {
    boolean hasPort = authority.lastIndexOf(':') > authority.lastIndexOf(']');
    String port = scheme.equalsIgnoreCase("https") ? ":443" : ":80";
    return (scheme + "://" + authority + (hasPort ? "" : port)).toLowerCase(Locale.ROOT);
  }
}
