package dev.ratelimit.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** A page of the manual, so that a test runs the settings and expects the output that it shows. */
record GuideText(String text) {

  static GuideText of(String page) {
    try {
      return new GuideText(Files.readString(Path.of("..", "docs", page)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<String> blocks(String language) {
    return Pattern.compile("(?ms)^```" + language + "\\R(.*?)^```")
        .matcher(text)
        .results()
        .map(found -> found.group(1))
        .toList();
  }

  /** Compares a response with the page's first JSON block. */
  void assertShowsJson(String body) {
    assertThat(JsonPath.<Object>read(body, "$"))
        .isEqualTo(JsonPath.<Object>read(blocks("json").get(0), "$"));
  }

  /** Returns all of the page's YAML. A later block overrides an earlier one. */
  String settings() {
    return String.join("---\n", blocks("yaml")) + "---\nACME_KEY: acme-key\n";
  }
}
