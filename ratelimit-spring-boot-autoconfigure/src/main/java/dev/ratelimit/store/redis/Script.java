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

/** The Lua scripts, each with its files joined into one text. */
enum Script {
  DECIDE("prelude", "bucket", "window", "sliding-counter", "sliding-log", "concurrency", "decide"),
  RECORDS("records");

  /**
   * One run of a script.
   *
   * @param input its keys and then its one argument, which starts with the call's id
   */
  @SuppressWarnings("ArrayRecordComponent") // Calls are never compared.
  record Call(Script script, byte[][] input) {

    /** Returns the arguments of {@code EVALSHA}. */
    byte[][] byDigest() {
      return arguments(script.sha1);
    }

    /** Returns the arguments of {@code EVAL}, which makes Redis remember the script. */
    byte[][] byText() {
      return arguments(script.text);
    }

    /** Returns whether a reply starts with the id of this call. */
    boolean isAnsweredBy(List<Object> reply) {
      return !reply.isEmpty()
          && reply.get(0) instanceof byte[] bytes
          && bytes.length >= Long.BYTES
          && Arrays.equals(bytes, 0, Long.BYTES, input[input.length - 1], 0, Long.BYTES);
    }

    private byte[][] arguments(String first) {
      byte[][] all = new byte[input.length + 2][];
      all[0] = first.getBytes(UTF_8);
      all[1] = Integer.toString(input.length - 1).getBytes(UTF_8);
      System.arraycopy(input, 0, all, 2, input.length);
      return all;
    }
  }

  final String text;
  final String sha1;

  Script(String... files) {
    this.text = Stream.of(files).map(name -> read(name + ".lua")).collect(Collectors.joining());
    this.sha1 = RedisScript.of(text).getSha1();
  }

  private static String read(String file) {
    try {
      return new ClassPathResource(file, Script.class).getContentAsString(UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
