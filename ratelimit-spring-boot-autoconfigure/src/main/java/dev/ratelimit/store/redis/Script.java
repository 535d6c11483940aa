package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The Lua script: its files joined into one text. */
final class Script {

  static final String SOURCE =
      Stream.of(
              "prelude",
              "bucket",
              "window",
              "sliding-counter",
              "sliding-log",
              "concurrency",
              "decide")
          .map(name -> read(name + ".lua"))
          .collect(Collectors.joining());
  static final String SHA1 = RedisScript.of(SOURCE).getSha1();

  private Script() {}

  private static String read(String file) {
    try {
      return new ClassPathResource(file, Script.class).getContentAsString(UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
