package dev.ratelimit.server.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.server.Http;
import dev.ratelimit.server.TestServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CaddyIT extends RecipeContract {

  @Test
  void caddySendsTheTokenFromItsEnvironment() {
    try (TestServer unused = server("ratelimit.server.token=for-proxies")) {
      assertThat(
              Http.header(
                  client.get("/api/a", "X-RateLimit-Token", "other"), "X-RateLimit-Remaining"))
          .isEqualTo("1");
    }
  }

  @Override
  String recipe() {
    return "Caddyfile";
  }

  @Override
  Program startProxy(Path recipe) {
    return Program.start(
        Map.of(
            "RATELIMIT_SERVER_TOKEN",
            "for-proxies",
            "XDG_CONFIG_HOME",
            folder.toString(),
            "XDG_DATA_HOME",
            folder.toString()),
        List.of(Program.find("caddy"), "run", "--config", recipe.toString()));
  }
}
