package dev.ratelimit.web.servlet.form;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/**
 * The fields of a query or a URL-encoded form.
 *
 * @param complete false if the text goes on past these fields
 * @param malformed whether a field was left out for a bad escape
 */
record FormFields(MultiValueMap<String, String> values, boolean complete, boolean malformed) {

  /** Reads a query, whose length the server has bounded. */
  static MultiValueMap<String, String> ofQuery(@Nullable String query) {
    return parse(requireNonNullElse(query, ""), UTF_8, true, Integer.MAX_VALUE - 1).values;
  }

  /** If the text is only the start of a form, its last field is cut off and does not count. */
  static FormFields parse(String text, Charset charset, boolean whole, int maxFields) {
    MultiValueMap<String, String> values = new LinkedMultiValueMap<>();
    String[] pairs = text.split("&", maxFields + 1);
    boolean complete = whole && pairs.length <= maxFields;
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
