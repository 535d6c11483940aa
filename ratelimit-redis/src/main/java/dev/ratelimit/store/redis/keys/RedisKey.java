package dev.ratelimit.store.redis.keys;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A key's bytes, comparable so that a batch names each key once. */
public final class RedisKey {

  private final byte[] bytes;
  private final int hash;

  RedisKey(byte[] bytes, int hash) {
    this.bytes = bytes;
    this.hash = hash;
  }

  public byte[] bytes() {
    return bytes;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RedisKey key && Arrays.equals(bytes, key.bytes);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
