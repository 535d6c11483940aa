package dev.ratelimit;

import org.jspecify.annotations.Nullable;

/**
 * Identifies who makes a request, and their tier.
 *
 * @param id the id that the caller's usage is counted by, such as a customer id. It must not be a
 *     secret.
 * @param tier the caller's tier, in any letter case. Null or an unknown name selects the default
 *     tier.
 */
public record Caller(String id, @Nullable String tier) {

  public Caller {
    if (id == null || id.isBlank()) {
      throw new IllegalArgumentException("A caller's id must not be null or blank");
    }
  }
}
