package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The Lua script: its files joined into one text. */
final class Script {
  private static final String TEXT =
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

  static final byte[] SOURCE = TEXT.getBytes(UTF_8);
  static final String SHA1 = RedisScript.of(TEXT).getSha1();

  private Script() {}

  /** Returns the arguments of {@code EVALSHA}. */
  static byte[][] byDigest(byte[][] keysAndArgument) {
    return arguments(SHA1.getBytes(UTF_8), keysAndArgument);
  }

  /** Returns the arguments of {@code EVAL}, which makes Redis remember the script. */
  static byte[][] byText(byte[][] keysAndArgument) {
    return arguments(SOURCE, keysAndArgument);
  }

  /** Returns whether a reply starts with the id of this call. */
  static boolean answers(byte[][] keysAndArgument, List<Object> reply) {
    return !reply.isEmpty()
        && reply.get(0) instanceof byte[] bytes
        && bytes.length >= Long.BYTES
        && Arrays.equals(
            bytes, 0, Long.BYTES, keysAndArgument[keysAndArgument.length - 1], 0, Long.BYTES);
  }

  private static byte[][] arguments(byte[] script, byte[][] keysAndArgument) {
    byte[][] all = new byte[keysAndArgument.length + 2][];
    all[0] = script;
    all[1] = Integer.toString(keysAndArgument.length - 1).getBytes(UTF_8);
    System.arraycopy(keysAndArgument, 0, all, 2, keysAndArgument.length);
    return all;
  }

  private static String read(String file) {
    try {
      return new ClassPathResource(file, Script.class).getContentAsString(UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
