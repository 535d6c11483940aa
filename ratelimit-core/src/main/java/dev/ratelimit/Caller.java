package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/**
 * Who is calling, and on which plan.
 *
 * @param id what the caller is counted by, such as a customer id; not a secret
 * @param tier the caller's tier, in any letter case; null or an unknown name means the default tier
 */
public record Caller(String id, @Nullable String tier) {

  public Caller {
    if (id == null || id.isBlank()) {
      throw new IllegalArgumentException("A caller's id must not be null or blank");
    }
  }
}
