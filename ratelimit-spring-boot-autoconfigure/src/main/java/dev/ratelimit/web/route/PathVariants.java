package dev.ratelimit.web.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.UriUtils;

/**
 * Gives the ways to read one path. WebFlux routes a path as it was sent, but a file system or a
 * proxy's backend normalizes it first.
 */
public final class PathVariants {

  private static final Pattern STRAY_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");

  private PathVariants() {}

  /** Returns the path as it was sent and, if that may differ, as backends resolve it. */
  public static List<PathContainer> of(PathContainer sent) {
    String text = sent.value();
    if (text.equals("/")
        || !(text.isEmpty()
            || text.endsWith("/")
            || text.contains("%")
            || text.contains(";")
            || text.contains("\\")
            || text.contains("//")
            || text.contains("/."))) {
      return List.of(sent);
    }
    PathContainer resolved = resolve(sent, PathContainer.PathSegment::valueToMatch);
    if (!text.contains(";")
        && !text.contains("\\")
        && !text.contains("%5c")
        && !text.contains("%5C")) {
      return List.of(sent, resolved);
    }
    // Servers without path parameters read /x;%2f..%2fone as /one. Some also read a backslash as a
    // slash.
    PathContainer whole = resolve(sent, segment -> decode(segment.value()).replace('\\', '/'));
    return whole.value().equals(resolved.value())
        ? List.of(sent, resolved)
        : List.of(sent, resolved, whole);
  }

  private static PathContainer resolve(
      PathContainer sent, Function<PathContainer.PathSegment, String> decoder) {
    Deque<String> segments = new ArrayDeque<>();
    for (PathContainer.Element element : sent.elements()) {
      if (element instanceof PathContainer.PathSegment segment) {
        for (String name : decoder.apply(segment).split("/", -1)) {
          if (name.equals("..")) {
            segments.pollLast();
          } else if (!name.isEmpty() && !name.equals(".")) {
            segments.add(UriUtils.encode(name, UTF_8));
          }
        }
      }
    }
    return PathContainer.parsePath("/" + String.join("/", segments));
  }

  /**
   * Parsing does not check the escapes in every path parameter, so a percent sign may stand alone.
   */
  private static String decode(String segment) {
    return UriUtils.decode(STRAY_PERCENT.matcher(segment).replaceAll("%25"), UTF_8);
  }
}
