package dev.ratelimit.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecipesInDocsTest {

  @ParameterizedTest
  @ValueSource(strings = {"nginx.conf", "Caddyfile", "traefik.yml"})
  void theDocsShowTheRecipeAsItIs(String recipe) throws IOException {
    assertThat(Files.readString(Path.of("..", "docs/reference/server.md")))
        .containsIgnoringNewLines(Files.readString(Path.of("recipes", recipe)));
  }
}
