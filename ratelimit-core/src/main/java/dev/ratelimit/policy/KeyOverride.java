package dev.ratelimit.policy;

import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.support.Names;
import dev.ratelimit.support.Sha256;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An operator's tier or limits for one key under one policy.
 *
 * @param policy the policy's {@linkplain Policy#handle handle}
 * @param reference the key's {@link LimitKey#reference}
 * @param tier empty if it has limits
 * @param limits empty if it has a tier
 * @param endMicros on this node's clock, or {@link CheckResult#NEVER}
 */
public record KeyOverride(
    String policy, String reference, String label, String tier, String limits, long endMicros) {

  private static final String ID = "override:";
  private static final int FIELDS = 5;

  /** Returns null if the item is no override. */
  public static @Nullable KeyOverride read(SharedRecords.Item item, long now) {
    List<String> fields = item.fields();
    return !item.id().startsWith(ID) || fields.size() < FIELDS
        ? null
        : new KeyOverride(
            fields.get(0),
            fields.get(1),
            fields.get(2),
            fields.get(3),
            fields.get(4),
            SharedRecords.Item.endOf(item.lifeMicros(), now));
  }

  /** Returns the item that stores it; once it has ended, the item that removes it. */
  public SharedRecords.Item item(long now) {
    return new SharedRecords.Item(
        ID + Sha256.hex(Names.canonical(policy) + " " + reference).substring(0, 32),
        List.of(policy, reference, label, tier, limits),
        Math.max(0, SharedRecords.Item.lifeOf(endMicros, now)));
  }

  public boolean isUnder(Policy other) {
    return Names.canonical(policy).equals(Names.canonical(other.handle()));
  }

  /** Returns when it ends, or null if it does not. */
  public @Nullable Instant end() {
    return endMicros == CheckResult.NEVER ? null : Instant.EPOCH.plus(endMicros, ChronoUnit.MICROS);
  }
}
