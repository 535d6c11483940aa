package dev.ratelimit.admin;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.policy.KeyOverride;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The overrides of one key under one policy. */
record KeyOverrides(@Nullable KeyOverride permanent, @Nullable KeyOverride temporary) {

  static final KeyOverrides NONE = new KeyOverrides(null, null);

  boolean isEmpty() {
    return permanent == null && temporary == null;
  }

  /**
   * Returns either override, for reading the fields that both share. At least one must be present.
   */
  KeyOverride any() {
    return requireNonNull(permanent != null ? permanent : temporary);
  }

  /** Returns both overrides, the temporary one first. */
  Stream<KeyOverride> stream() {
    return Stream.concat(Stream.ofNullable(temporary), Stream.ofNullable(permanent));
  }
}
