package dev.ratelimit.server.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.server.Http;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JarIT {

  @Test
  void theJarStartsOnTheExampleLimitsAndTakesItsTokenFromTheEnvironment() {
    int port = Program.freePort();
    try (Program server =
        Program.start(
                Map.of("RATELIMIT_SERVER_TOKEN", "from-the-environment"),
                List.of(
                    Program.JAVA,
                    "-XX:TieredStopAtLevel=1",
                    "-jar",
                    "target/ratelimit-server.jar",
                    "--server.port=" + port,
                    "--spring.grpc.server.port=0"))
            .awaitPort(port)) {
      assertThat(Http.at(port).get("/forward-auth/a").statusCode()).isEqualTo(401);
      assertThat(
              Http.header(
                  Http.at(port).get("/forward-auth/a", "X-RateLimit-Token", "from-the-environment"),
                  "X-RateLimit-Remaining"))
          .isEqualTo("19");
      assertThat(server.output())
          .contains("the example limits apply")
          .doesNotContain("is ignored", "from-the-environment");
    }
  }
}
