package dev.ratelimit.web.route;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.server.PathContainer;

class PathVariantsTest {

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/x;%2f..%2fone",
        "/x;a=%2F..%2Fone",
        "/x\\..\\one",
        "/x%5C..%5Cone",
        "/x;%5c..%5cone",
        "/x/..;/one",
        "/one;a=b",
        "/one;=%"
      })
  void aPathThatSomeBackendResolvesHasThatVariant(String path) {
    assertThat(variants(path)).startsWith(path).contains("/one");
  }

  @Test
  void aPlainPathHasNoOtherVariant() {
    assertThat(variants("/one/two")).containsExactly("/one/two");
  }

  private static List<String> variants(String path) {
    return PathVariants.of(PathContainer.parsePath(path)).stream()
        .map(PathContainer::value)
        .toList();
  }
}
