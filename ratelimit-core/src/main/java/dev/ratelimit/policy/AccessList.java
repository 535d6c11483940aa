package dev.ratelimit.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.Limits;
import dev.ratelimit.store.LimitKey;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The callers and users that are exempt or blocked. */
public final class AccessList {
  private static final String BLOCKED = "blocked";

  private final Set<LimitKey> exempt;
  private final Set<LimitKey> blocked;

  /**
   * A policy whose only limit is {@code blocked}, so that responses and meters treat a blocked
   * client like a blocked tier.
   */
  private final Policy blocking;

  public AccessList(Set<LimitKey> exempt, Set<LimitKey> blocked, Tiers tiers) {
    // Set.copyOf probes linearly, which is slow for numbered ids.
    this.exempt = new HashSet<>(exempt);
    this.blocked = new HashSet<>(blocked);
    this.blocking =
        new Policy(
            BLOCKED,
            BLOCKED,
            Policy.Behavior.plain(
                Algorithm.TOKEN_BUCKET, OnStoreFailure.LOCAL, Consistency.EXACT, false),
            tiers,
            tier -> new Limits(BLOCKED, List.of(), true));
  }

  public boolean isEmpty() {
    return exempt.isEmpty() && blocked.isEmpty();
  }

  public boolean blocksAnyone() {
    return !blocked.isEmpty();
  }

  public Access accessOf(LimitKey limitKey) {
    return Access.of(exempt.contains(limitKey), blocked.contains(limitKey));
  }

  public Access accessOf(Caller caller) {
    return isEmpty() ? Access.ORDINARY : accessOf(new LimitKey(LimitKey.Kind.CALLER, caller.id()));
  }

  /** Returns the charge for a blocked client, which is refused without a store call. */
  public Charge refusal(@Nullable String tier) {
    return blocking.charge(LimitKey.EVERYONE, tier, 1);
  }
}
