package dev.ratelimit.web.address;

import java.util.ArrayList;
import java.util.List;
import org.springframework.util.StringUtils;

/**
 * The header in which proxies name their peers: {@code Forwarded} of RFC 7239, or any header with
 * one address or a list of them.
 *
 * <p>It is read from the right, where the proxies have written. So nothing that a client puts in
 * front, not even an open quote, changes how their entries are read.
 */
public record AddressHeader(String name) {

  public static final String X_FORWARDED_FOR = "X-Forwarded-For";
  public static final String FORWARDED = "Forwarded";

  /** Returns the position of the comma before the entry that ends at {@code end}, or -1. */
  int commaBefore(String value, int end) {
    return isRfc7239() ? separatorBefore(',', value, end) : value.lastIndexOf(',', end - 1);
  }

  /**
   * Returns the address in an entry as it was written, or an empty text if it names not exactly
   * one.
   */
  String addressIn(String entry) {
    if (!isRfc7239()) {
      return entry;
    }
    List<String> addresses = new ArrayList<>(1);
    for (int end = entry.length(), start; end > 0; end = start) {
      start = separatorBefore(';', entry, end);
      String pair = entry.substring(start + 1, end).strip();
      if (StringUtils.startsWithIgnoreCase(pair, "for=")) {
        addresses.add(pair.substring("for=".length()).replace("\"", ""));
      }
    }
    return addresses.size() == 1 ? addresses.get(0) : "";
  }

  private boolean isRfc7239() {
    return name.equalsIgnoreCase(FORWARDED);
  }

  /** Skips quoted strings, in which a proxy may repeat a client's text, such as the host. */
  private static int separatorBefore(char separator, String text, int end) {
    boolean quoted = false;
    int at = end - 1;
    for (; at >= 0 && (quoted || text.charAt(at) != separator); at--) {
      // An opening quote follows "=", so one that follows a backslash is part of the string.
      if (text.charAt(at) == '"' && !(quoted && at > 0 && text.charAt(at - 1) == '\\')) {
        quoted = !quoted;
      }
    }
    return at;
  }
}
