package dev.ratelimit.policy;

import dev.ratelimit.Contract;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A caller's tier and contract. Keep one for each caller: it remembers what it gives under each
 * policy, so that a decision parses nothing. It stays valid when the settings change. Thread-safe.
 */
public final class Terms {

  private static final Allowance[] NOTHING = {};

  private final @Nullable String tier;
  private final Contract contract;

  /** Null for a tier alone. */
  private final @Nullable PolicyRegistry registry;

  /** At most one for each policy. */
  private volatile Allowance[] given = NOTHING;

  Terms(@Nullable String tier, Contract contract, @Nullable PolicyRegistry registry) {
    this.tier = tier;
    this.contract = contract;
    this.registry = registry;
  }

  /**
   * Returns the terms of a caller without a contract. For one with, see {@link
   * PolicyRegistry#terms}.
   */
  public static Terms ofTier(@Nullable String tier) {
    return new Terms(tier, Contract.standard(), null);
  }

  /** Returns the tier's name as it was given. */
  public @Nullable String tier() {
    return tier;
  }

  public Contract contract() {
    return contract;
  }

  /** Returns what the caller's own counts get under a policy, before any override. */
  Allowance allowanceUnder(Policy policy) {
    if (registry == null) {
      return policy.allowance(tier);
    }
    for (Allowance allowance : given) {
      if (policy.equals(allowance.policy())) {
        return allowance;
      }
    }
    return remember(registry.allowanceFor(policy, this));
  }

  /** It replaces what the same policy gave under earlier settings. */
  private synchronized Allowance remember(Allowance allowance) {
    int index = 0;
    while (index < given.length && !given[index].policy().isSameAs(allowance.policy())) {
      index++;
    }
    Allowance[] changed = Arrays.copyOf(given, Math.max(given.length, index + 1));
    changed[index] = allowance;
    given = changed;
    return allowance;
  }
}
