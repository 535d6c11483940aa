package dev.ratelimit.policy;

import dev.ratelimit.Contract;
import dev.ratelimit.limit.BillingAnchor;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A caller's tier and contract. Reuse one instance for each caller: it caches the allowance under
 * each policy, so that a decision parses nothing. It stays valid when the settings change.
 * Thread-safe.
 */
public final class Terms {

  /** The cached anchor and allowances. There is at most one allowance for each policy. */
  @SuppressWarnings(
      "ArrayRecordComponent") // It is never compared, and a list would slow each decision.
  private record Resolved(@Nullable BillingAnchor anchor, Allowance[] allowances) {}

  private final @Nullable String tier;
  private final Contract contract;

  /** Null for a tier alone. */
  private final @Nullable PolicyRegistry registry;

  private volatile @Nullable Resolved resolved;
  private final boolean provisional;

  Terms(@Nullable String tier, Contract contract, @Nullable PolicyRegistry registry) {
    this(tier, contract, registry, false);
  }

  private Terms(
      @Nullable String tier,
      Contract contract,
      @Nullable PolicyRegistry registry,
      boolean provisional) {
    this.provisional = provisional;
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

  /** Returns a copy that is marked as a substitute for a contract that could not be looked up. */
  public Terms asProvisional() {
    Terms copy = new Terms(tier, contract, registry, true);
    copy.resolved = resolved;
    return copy;
  }

  public boolean isProvisional() {
    return provisional;
  }

  public Contract contract() {
    return contract;
  }

  /** Returns the caller's allowance under a policy, ignoring any override. */
  Allowance allowanceUnder(Policy policy) {
    if (registry == null) {
      return policy.allowance(tier);
    }
    Resolved known = resolved;
    for (int i = 0; known != null && i < known.allowances.length; i++) {
      if (policy.equals(known.allowances[i].policy())) {
        return known.allowances[i];
      }
    }
    BillingAnchor anchor = registry.anchorOf(contract);
    return remember(anchor, policy.derived().anchored(registry.allowanceFor(policy, this), anchor));
  }

  /** Returns the anchor as of the last {@link #allowanceUnder}. */
  @Nullable BillingAnchor anchor() {
    Resolved known = resolved;
    return known == null ? null : known.anchor;
  }

  /** Caches the allowance, in place of any for an earlier version of the same policy. */
  private synchronized Allowance remember(@Nullable BillingAnchor anchor, Allowance allowance) {
    Resolved known = resolved;
    Stream<Allowance> others =
        known == null
            ? Stream.empty()
            : Arrays.stream(known.allowances)
                .filter(other -> !other.policy().isSameAs(allowance.policy()));
    resolved =
        new Resolved(anchor, Stream.concat(others, Stream.of(allowance)).toArray(Allowance[]::new));
    return allowance;
  }
}
