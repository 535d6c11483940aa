package dev.ratelimit.policy;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The response statuses that a policy counts. */
public final class StatusMatcher {

  public static final StatusMatcher ALL = new StatusMatcher(List.of());

  private static final Pattern SYNTAX = Pattern.compile("[1-5](\\d\\d|xx)");

  private final List<String> patterns;

  /** Takes what {@link #parseOne} gives; none means all. */
  public StatusMatcher(List<String> patterns) {
    this.patterns = patterns;
  }

  public static String parseOne(String text) {
    String pattern = text.strip().toLowerCase(Locale.ROOT);
    if (!SYNTAX.matcher(pattern).matches()) {
      throw new IllegalArgumentException("Use statuses such as 401, or classes such as 2xx.");
    }
    return pattern;
  }

  public List<String> patterns() {
    return patterns;
  }

  public boolean includes(int status) {
    return patterns.isEmpty()
        || patterns.contains(Integer.toString(status))
        || patterns.contains(status / 100 + "xx");
  }
}
