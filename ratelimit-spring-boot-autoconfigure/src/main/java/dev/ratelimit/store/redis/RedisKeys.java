package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Sha256;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;

/**
 * Names counts in Redis: {@code <prefix>:<format version>:<14 characters>}, and on a Cluster with a
 * hash tag in front of the characters.
 *
 * <p>The characters are 84 bits of the subject's SHA-256 xor the counter's. So a key holds no
 * client's text and has a fixed length, short enough for Redis's 32-byte allocation if the prefix
 * has at most 13 characters.
 */
final class RedisKeys {

  private static final int FORMAT_VERSION = 1;
  private static final int DIGEST_CHARACTERS = 14;

  private final byte[] prefix;

  private RedisKeys(String prefix, String tag) {
    this.prefix = (prefix + ":" + FORMAT_VERSION + ":" + tag).getBytes(UTF_8);
  }

  static RedisKeys untagged(String prefix) {
    return new RedisKeys(prefix, "");
  }

  /** Returns the names for each of a Cluster's slots. */
  static List<RedisKeys> byTag(String prefix) {
    if (prefix.contains("{")) {
      throw new IllegalArgumentException(
          "On a Cluster, braces choose a key's slot. Use a prefix without them.");
    }
    return ClusterTags.TAGS.stream().map(tag -> new RedisKeys(prefix, "{" + tag + "}")).toList();
  }

  /** Returns a board's key, which is too short to be a count's. */
  byte[] of(Boards.Board board) {
    return (new String(prefix, UTF_8) + board.name().toLowerCase(Locale.ROOT)).getBytes(UTF_8);
  }

  /** Returns each check's key. */
  List<RedisKey> of(List<Check> checks) {
    List<RedisKey> keys = new ArrayList<>(checks.size());
    for (Check check : checks) {
      ByteBuffer subject = ByteBuffer.wrap(Sha256.of(check.subject().qualifiedId()));
      ByteBuffer mixed =
          ByteBuffer.allocate(2 * Long.BYTES)
              .putLong(subject.getLong() ^ check.counter().digestHigh())
              .putLong(subject.getLong() ^ check.counter().digestLow());
      byte[] key = Arrays.copyOf(prefix, prefix.length + DIGEST_CHARACTERS);
      System.arraycopy(
          Base64.getUrlEncoder().encode(mixed.array()), 0, key, prefix.length, DIGEST_CHARACTERS);
      keys.add(new RedisKey(key, mixed.getInt(0)));
    }
    return keys;
  }
}
