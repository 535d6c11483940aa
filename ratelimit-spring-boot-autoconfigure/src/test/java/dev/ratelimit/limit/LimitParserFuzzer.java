package dev.ratelimit.limit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.engine.outbound.ProviderLimits;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.memory.MemoryStore;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Supplier;

/** Any text gives either a fix, or limits that admit a first request. */
public final class LimitParserFuzzer {

  private static final MemoryStore STORE = new MemoryStore(() -> 1_772_452_800_000_000L, 100);

  private LimitParserFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = new String(input, UTF_8);
    for (Algorithm algorithm : Algorithm.values()) {
      check(() -> new LimitParser(algorithm, ZoneOffset.UTC).parse(text));
    }
    check(() -> ProviderLimits.parse(text, ZoneOffset.UTC));
  }

  private static void check(Supplier<Limits> parser) {
    Limits limits;
    try {
      limits = parser.get();
    } catch (IllegalArgumentException refused) {
      // A subclass, such as NumberFormatException, has the JDK's message and not a fix.
      assertThat(refused).isExactlyInstanceOf(IllegalArgumentException.class);
      assertThat(refused.getMessage()).endsWith(".");
      return;
    }
    for (Limit limit : limits.list()) {
      Counter counter = new Counter("fuzz", limit);
      assertThat(STORE.decideNow(List.of(new Check(counter, LimitKey.EVERYONE, 1))).get(0).fits())
          .isTrue();
      var unused = STORE.erase(List.of(counter), LimitKey.EVERYONE);
    }
  }
}
