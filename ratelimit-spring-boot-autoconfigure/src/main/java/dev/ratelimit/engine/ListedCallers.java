package dev.ratelimit.engine;

import dev.ratelimit.Caller;
import dev.ratelimit.store.Subject;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The callers and users that are exempt or blocked. */
public final class ListedCallers {
  private static final String BLOCKED = "blocked";

  private final Set<Subject> exempt;
  private final Set<Subject> blocked;

  /** Refuses as a tier that is {@code blocked} does, so responses and meters need no second way. */
  private final Policy blocking;

  public ListedCallers(Set<Subject> exempt, Set<Subject> blocked, Tiers tiers) {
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

  public Standing standingOf(Subject subject) {
    return Standing.of(exempt.contains(subject), blocked.contains(subject));
  }

  public Standing standingOf(Caller caller) {
    return isEmpty()
        ? Standing.ORDINARY
        : standingOf(new Subject(Subject.Kind.CALLER, caller.id()));
  }

  /** Returns the charge for a blocked client, which is refused without a store call. */
  public Charge refusal(@Nullable String tier) {
    return blocking.charge(Subject.EVERYONE, tier, 1);
  }
}
