package dev.ratelimit;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Limits or a tier that replace one key's usual limits. The key keeps each of its quotas unless the
 * override has a quota for the same period. Under {@code unlimited}, those quotas still count but
 * refuse nothing.
 *
 * @param tier the tier whose limits apply, or null if {@code limits} is set
 * @param limits the limits, such as {@code 50/hour}, or null if {@code tier} is set
 * @param ttl how long the override lasts, or null if it is permanent. A temporary override takes
 *     precedence over a permanent one until it expires.
 * @param reason an optional note for operators, of up to 200 characters
 */
public record LimitOverride(
    @Nullable String tier,
    @Nullable String limits,
    @Nullable Duration ttl,
    @Nullable String reason) {

  public LimitOverride {
    if ((tier == null) == (limits == null)) {
      throw new IllegalArgumentException("Give either a tier or limits, but not both.");
    }
  }

  /**
   * Returns a permanent override with these limits, such as {@code 50/hour}, {@code unlimited} or
   * {@code blocked}.
   */
  public static LimitOverride ofLimits(String limits) {
    return new LimitOverride(null, limits, null, null);
  }

  /** Returns a permanent override with a tier's limits. */
  public static LimitOverride ofTier(String tier) {
    return new LimitOverride(tier, null, null, null);
  }

  /** Returns a copy of this override that expires after the given time. */
  public LimitOverride withTtl(Duration time) {
    return new LimitOverride(tier, limits, time, reason);
  }

  /** Returns a copy of this override with a note for operators. */
  public LimitOverride withReason(String text) {
    return new LimitOverride(tier, limits, ttl, text);
  }
}
