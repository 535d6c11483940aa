package dev.ratelimit.policy;

import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.MicroClock;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One policy's overrides, ready for a request to look up. Immutable. */
public final class OverrideTable {

  static final OverrideTable EMPTY = new OverrideTable(Map.of(), MicroClock.SYSTEM);

  public record Row(Allowance allowance, long endMicros) {}

  private final Map<String, Row> byReference;
  private final MicroClock clock;

  public OverrideTable(Map<String, Row> byReference, MicroClock clock) {
    this.byReference = byReference;
    this.clock = clock;
  }

  /** Returns the allowance that the key has been given, or null. */
  public @Nullable Allowance find(LimitKey limitKey) {
    Row row = byReference.isEmpty() ? null : byReference.get(limitKey.reference());
    return row != null && clock.nowMicros() < row.endMicros ? row.allowance : null;
  }

  /** Returns an allowance with these limits that is in use, so that its leases carry on. */
  public @Nullable Allowance sameAs(KeyOverride override) {
    Row row = byReference.get(override.reference());
    return row != null
            && row.allowance.tier().equals(Policy.OVERRIDE)
            && row.allowance.limits().text().equals(override.limits())
        ? row.allowance
        : null;
  }
}
