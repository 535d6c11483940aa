package dev.ratelimit.operations;

import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.LimitKey;

/**
 * The key that an operator has named, with the tier and contract that apply to it.
 *
 * @param name the key's id, in full where that is known
 */
public record Target(LimitKey limitKey, String name, Terms terms, TierSource tierSource) {

  /** Where the tier came from. It arrives with each request, and is not in the store. */
  public enum TierSource {
    /** From the operator, the settings or a resolver. */
    CURRENT,
    /** From the top keys. It may have changed since. */
    LAST_SEEN,
    DEFAULT
  }
}
