package dev.ratelimit.engine.outbound;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Whatever a provider sends, reading it throws nothing, and any pause has a sane length. */
public final class ProviderHeadersFuzzer {

  private static final Instant NOW = Instant.parse("2026-03-02T12:00:00Z");
  private static final List<String> NAMES =
      List.of(
          "Retry-After",
          "X-RateLimit-Reset",
          "RateLimit",
          "Date",
          "retry-after-ms",
          "X-RateLimit-Remaining",
          "Age");

  private ProviderHeadersFuzzer() {}

  /** The first lines are the values of known headers. Further lines bring their own names. */
  public static void fuzzerTestOneInput(byte[] input) {
    ProviderHeaders headers = new ProviderHeaders();
    headers.add("X-RateLimit-Remaining", List.of("0"));
    String[] lines = new String(input, ISO_8859_1).split("\n", -1);
    for (int i = 0; i < lines.length; i++) {
      List<String> parts = List.of(lines[i].split(":", 2));
      if (i < NAMES.size()) {
        headers.add(NAMES.get(i), List.of(lines[i]));
      } else {
        headers.add(parts.get(0), parts.subList(1, parts.size()));
      }
    }
    for (int status : new int[] {200, 429}) {
      Pause pause = headers.pause(status, NOW);
      if (pause != null) {
        assertThat(pause.time()).isBetween(Duration.ofMillis(1), Duration.ofDays(366));
      }
    }
  }
}
