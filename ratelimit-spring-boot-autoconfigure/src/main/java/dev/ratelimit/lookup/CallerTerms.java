package dev.ratelimit.lookup;

import dev.ratelimit.Caller;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.LimitKey;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides whose contract applies to a key.
 *
 * @param takenIds the ids that API keys or the application's resolvers may own
 */
public record CallerTerms(PolicyRegistry policies, Predicate<String> takenIds) {

  /**
   * Returns the terms of a caller or a user. It may block. People choose their own user names, so
   * one that could be a customer's id is looked up as {@code user:<name>}.
   */
  public Terms of(LimitKey.Kind kind, String name, @Nullable String tier) {
    if (name.isBlank() || (kind != LimitKey.Kind.CALLER && kind != LimitKey.Kind.USER)) {
      return Terms.ofTier(tier);
    }
    return policies.termsOf(
        new Caller(
            kind == LimitKey.Kind.USER && takenIds.test(name) ? kind.prefix() + name : name, tier));
  }
}
