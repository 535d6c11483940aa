package dev.ratelimit.web.route;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;

/**
 * Finds the few values whose patterns could match a path, by the patterns' literal first segments,
 * so that a request's cost does not grow with the number of routes.
 */
public final class PrefixIndex<T> {

  private static final Pattern LITERAL = Pattern.compile("[^*?{]+");

  private final Map<String, PrefixIndex<T>> children = new HashMap<>();

  /** The values whose literal prefix ends at this node or above it, in their original order. */
  private final List<T> candidates = new ArrayList<>();

  private PrefixIndex() {}

  public static <T> PrefixIndex<T> of(Collection<T> values, Function<T, Stream<String>> patterns) {
    PrefixIndex<T> root = new PrefixIndex<>();
    for (T value : values) {
      patterns.apply(value).forEach(pattern -> root.nodeFor(pattern).add(value));
    }
    return root;
  }

  public List<T> candidates(PathContainer path) {
    PrefixIndex<T> node = this;
    for (PathContainer.Element element : path.elements()) {
      if (element instanceof PathContainer.PathSegment segment) {
        PrefixIndex<T> child = node.children.get(segment.valueToMatch().toLowerCase(Locale.ROOT));
        if (child == null) {
          break;
        }
        node = child;
      }
    }
    return node.candidates;
  }

  private PrefixIndex<T> nodeFor(String pattern) {
    PrefixIndex<T> node = this;
    for (String segment : StringUtils.tokenizeToStringArray(pattern, "/", false, true)) {
      if (!LITERAL.matcher(segment).matches()) {
        break;
      }
      node = node.children.computeIfAbsent(segment.toLowerCase(Locale.ROOT), node::newChild);
    }
    return node;
  }

  private PrefixIndex<T> newChild(String unusedSegment) {
    PrefixIndex<T> child = new PrefixIndex<>();
    child.candidates.addAll(candidates);
    return child;
  }

  private void add(T value) {
    if (candidates.isEmpty() || !candidates.get(candidates.size() - 1).equals(value)) {
      candidates.add(value);
    }
    children.values().forEach(child -> child.add(value));
  }
}
