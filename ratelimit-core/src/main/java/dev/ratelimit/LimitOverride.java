package dev.ratelimit;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Limits or a tier that one key gets in place of its own. A quota that it does not name stays in
 * force.
 *
 * @param tier null if it gives limits
 * @param limits null if it gives a tier
 * @param ttl how long it lasts, or null for good. A temporary one lies on top of a permanent one.
 * @param reason for the operator, up to 200 characters
 */
public record LimitOverride(
    @Nullable String tier,
    @Nullable String limits,
    @Nullable Duration ttl,
    @Nullable String reason) {

  public LimitOverride {
    if ((tier == null) == (limits == null)) {
      throw new IllegalArgumentException("Give a tier or limits, not both.");
    }
  }

  /**
   * Returns a permanent override, such as {@code 50/hour}, {@code unlimited} or {@code blocked}.
   */
  public static LimitOverride ofLimits(String limits) {
    return new LimitOverride(null, limits, null, null);
  }

  /** Returns a permanent override with a tier's limits. */
  public static LimitOverride ofTier(String tier) {
    return new LimitOverride(tier, null, null, null);
  }

  public LimitOverride withTtl(Duration time) {
    return new LimitOverride(tier, limits, time, reason);
  }

  public LimitOverride withReason(String text) {
    return new LimitOverride(tier, limits, ttl, text);
  }
}
