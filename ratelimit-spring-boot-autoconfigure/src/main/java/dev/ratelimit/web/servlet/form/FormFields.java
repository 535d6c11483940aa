package dev.ratelimit.web.servlet.form;

import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.util.Arrays;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/**
 * The fields of a query or a URL-encoded form.
 *
 * @param complete false if the text goes on past these fields
 * @param malformed whether a field was left out for a bad escape
 */
record FormFields(MultiValueMap<String, String> values, boolean complete, boolean malformed) {

  /** As many as Tomcat takes by default. */
  private static final int MAX_FIELDS = 10_000;

  /** If the text is only the start of a form, its last field is cut off and does not count. */
  static FormFields parse(String text, Charset charset, boolean whole) {
    MultiValueMap<String, String> values = new LinkedMultiValueMap<>();
    String[] pairs = text.split("&", MAX_FIELDS + 1);
    boolean complete = whole && pairs.length <= MAX_FIELDS;
    boolean malformed = false;
    for (String pair :
        Arrays.asList(pairs).subList(0, complete ? pairs.length : pairs.length - 1)) {
      String[] parts = pair.split("=", 2);
      try {
        if (!parts[0].isEmpty()) {
          values.add(
              URLDecoder.decode(parts[0], charset),
              parts.length > 1 ? URLDecoder.decode(parts[1], charset) : "");
        }
      } catch (IllegalArgumentException badEscape) {
        malformed = true;
      }
    }
    return new FormFields(values, complete, malformed);
  }
}
