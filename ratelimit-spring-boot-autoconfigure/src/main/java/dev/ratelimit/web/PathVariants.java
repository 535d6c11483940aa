package dev.ratelimit.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.UriUtils;

/** WebFlux routes a path as it was sent, but a file system or a proxy's backend resolves it. */
public final class PathVariants {

  private PathVariants() {}

  /** Returns the path as it was sent and, if that may differ, resolved. */
  public static List<PathContainer> of(PathContainer sent) {
    String text = sent.value();
    if (text.equals("/")
        || !(text.isEmpty()
            || text.endsWith("/")
            || text.contains("%")
            || text.contains(";")
            || text.contains("//")
            || text.contains("/."))) {
      return List.of(sent);
    }
    Deque<String> segments = new ArrayDeque<>();
    for (PathContainer.Element element : sent.elements()) {
      if (element instanceof PathContainer.PathSegment segment) {
        for (String name : segment.valueToMatch().split("/", -1)) {
          if (name.equals("..")) {
            segments.pollLast();
          } else if (!name.isEmpty() && !name.equals(".")) {
            segments.add(UriUtils.encode(name, UTF_8));
          }
        }
      }
    }
    return List.of(sent, PathContainer.parsePath("/" + String.join("/", segments)));
  }
}
