package dev.ratelimit.store.redis.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.SharedRecords;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Names counts in Redis: {@code <prefix>:<format version>:<14 characters>}, and on a sharded Redis
 * with a hash tag in front of the characters.
 *
 * <p>The characters are 84 bits of the key's SHA-256 xor the counter's. So a key holds no client's
 * text and has a fixed length, short enough for Redis's 32-byte allocation if the prefix has at
 * most 13 characters.
 */
public final class RedisKeys {

  private static final int FORMAT_VERSION = 1;
  private static final int OVERRIDES_FORMAT_VERSION = 2;
  private static final int DIGEST_CHARACTERS = 14;

  /** Also in {@code quota.lua}. */
  private static final byte[] CLOSED_SUFFIX = ":c".getBytes(UTF_8);

  private final String keyPrefix;

  /** The hash tag with its braces, or empty. */
  private final String tag;

  /** The start of every key in format 1. */
  private final byte[] prefix;

  /** See {@link KeyLayout#ROUTED}. */
  private final @Nullable RedisKey routingKey;

  /** The last request's keys, which on a hot key are the next one's too. A race only loses them. */
  private @Nullable Named last;

  private record Named(List<Check> checks, List<RedisKey> keys) {}

  private RedisKeys(String keyPrefix, String tag, @Nullable RedisKey routingKey) {
    this.keyPrefix = keyPrefix;
    this.tag = tag;
    this.prefix = start(keyPrefix, tag);
    this.routingKey = routingKey;
  }

  public static RedisKeys untagged(String prefix) {
    return new RedisKeys(prefix, "", null);
  }

  /** Returns the names for each shard. */
  public static List<RedisKeys> of(String prefix, KeyLayout layout) {
    if (layout == KeyLayout.UNTAGGED) {
      return List.of(untagged(prefix));
    }
    return ClusterTags.TAGS.stream()
        .map(tag -> "{" + tag + "}")
        .map(
            tag ->
                new RedisKeys(
                    prefix,
                    tag,
                    layout == KeyLayout.ROUTED ? new RedisKey(start(prefix, tag), 0) : null))
        .toList();
  }

  /** Returns these names, with another shard's routing key. */
  public RedisKeys routedLike(RedisKeys other) {
    return new RedisKeys(keyPrefix, tag, other.routingKey);
  }

  /** Returns the key that must come first in each script call, if there is one. */
  public @Nullable RedisKey routingKey() {
    return routingKey;
  }

  /** Returns a record set's key, which is too short to be a count's. */
  public byte[] of(SharedRecords.RecordSet set) {
    return (new String(prefix, UTF_8) + set.name().toLowerCase(Locale.ROOT)).getBytes(UTF_8);
  }

  /** Returns the key that holds the last position of the overrides' log. */
  public String overridesHead() {
    return keyPrefix + ":" + OVERRIDES_FORMAT_VERSION + ":" + tag + "overrides";
  }

  /** Returns each check's key. */
  public List<RedisKey> of(List<Check> checks) {
    Named known = last;
    if (known != null && known.checks.equals(checks)) {
      return known.keys;
    }
    List<RedisKey> keys = new ArrayList<>(checks.size());
    for (Check check : checks) {
      ByteBuffer limitKey = ByteBuffer.wrap(check.limitKey().digest());
      ByteBuffer mixed =
          ByteBuffer.allocate(2 * Long.BYTES)
              .putLong(limitKey.getLong() ^ check.counter().digestHigh())
              .putLong(limitKey.getLong() ^ check.counter().digestLow());
      byte[] key = Arrays.copyOf(prefix, prefix.length + DIGEST_CHARACTERS);
      System.arraycopy(
          Base64.getUrlEncoder().encode(mixed.array()), 0, key, prefix.length, DIGEST_CHARACTERS);
      keys.add(new RedisKey(key, mixed.getInt(0)));
    }
    last = new Named(checks, keys);
    return keys;
  }

  /** Returns the key of a quota's last closed period. It has the hash tag of the quota's own. */
  public static RedisKey ofClosedPeriod(RedisKey quota) {
    int length = quota.bytes().length;
    byte[] key = Arrays.copyOf(quota.bytes(), length + CLOSED_SUFFIX.length);
    System.arraycopy(CLOSED_SUFFIX, 0, key, length, CLOSED_SUFFIX.length);
    return new RedisKey(key, ~quota.hashCode());
  }

  private static byte[] start(String prefix, String tag) {
    return (prefix + ":" + FORMAT_VERSION + ":" + tag).getBytes(UTF_8);
  }
}
