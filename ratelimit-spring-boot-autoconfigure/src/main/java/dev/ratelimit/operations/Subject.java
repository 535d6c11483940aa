package dev.ratelimit.operations;

import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.LimitKey;

/**
 * Whom an operator has named.
 *
 * @param name the key's id, in full where that is known
 */
public record Subject(LimitKey limitKey, String name, Terms terms, TierSource tierSource) {

  /** How this node knows the tier, which comes with each request and is not stored. */
  public enum TierSource {
    /** From the operator, the settings or a resolver. */
    CURRENT,
    /** From the top keys. It may have changed since. */
    LAST_SEEN,
    DEFAULT
  }
}
