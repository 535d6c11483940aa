package dev.ratelimit.store.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Lua scripts, each with its files joined into one text. */
public enum Script {
  DECIDE(
      "prelude",
      "bucket",
      "window",
      "quota",
      "sliding-counter",
      "sliding-log",
      "concurrency",
      "decide"),
  RECORDS("records"),
  OVERRIDES("overrides");

  /**
   * One run of a script.
   *
   * @param input its keys and then its one argument, which starts with the call's id
   * @param onAnswer gets the connection that answered, before the reply is passed on
   */
  @SuppressWarnings("ArrayRecordComponent") // Calls are never compared.
  public record Call(Script script, byte[][] input, Consumer<Connection> onAnswer) {

    /** Returns the arguments of {@code EVALSHA}. */
    public byte[][] byDigest() {
      return arguments(script.sha1);
    }

    /** Returns the arguments of {@code EVAL}, which makes Redis remember the script. */
    public byte[][] byText() {
      return arguments(script.text);
    }

    /** Returns whether a reply starts with the id of this call. */
    public boolean isAnsweredBy(List<Object> reply) {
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

  private final String text;
  private final String sha1;

  Script(String... files) {
    this.text = Stream.of(files).map(name -> read(name + ".lua")).collect(Collectors.joining());
    this.sha1 = sha1(text);
  }

  public String text() {
    return text;
  }

  public String sha1() {
    return sha1;
  }

  private static String sha1(String text) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-1").digest(text.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String read(String file) {
    try (InputStream in =
        requireNonNull(
            Script.class.getResourceAsStream("/dev/ratelimit/store/redis/" + file), file)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
