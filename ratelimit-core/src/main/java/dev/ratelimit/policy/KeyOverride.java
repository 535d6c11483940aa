package dev.ratelimit.policy;

import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.SharedRecords;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tier or limits that an operator has set for one key under one policy. A key can have one
 * permanent and one temporary override, and the temporary one takes precedence.
 *
 * @param policy the policy's {@linkplain Policy#handle handle}
 * @param reference the key's {@link LimitKey#reference}
 * @param tier empty if it has limits
 * @param limits empty if it has a tier
 * @param endMicros on this node's clock, or {@link CheckResult#NEVER}
 * @param reason empty if none was given
 */
public record KeyOverride(
    String policy,
    String reference,
    String label,
    String tier,
    String limits,
    long endMicros,
    String reason) {

  /** Format 1 has no reason. */
  private static final int REQUIRED_FIELDS = 5;

  /** Returns null if the item is not an override, or has expired. */
  public static @Nullable KeyOverride read(SharedRecords.Item item, long now) {
    List<String> fields = item.fields();
    return fields.size() < REQUIRED_FIELDS || item.lifeMicros() <= 0
        ? null
        : new KeyOverride(
            fields.get(0),
            fields.get(1),
            fields.get(2),
            fields.get(3),
            fields.get(4),
            SharedRecords.Item.endOf(item.lifeMicros(), now),
            fields.size() > REQUIRED_FIELDS ? fields.get(REQUIRED_FIELDS) : "");
  }

  /** Returns the item that stores it. */
  public SharedRecords.Item item(long now) {
    return new SharedRecords.Item(
        ids().forLifetime(endMicros),
        List.of(policy, reference, label, tier, limits, reason),
        SharedRecords.Item.lifeOf(endMicros, now));
  }

  public OverrideIds ids() {
    return OverrideIds.of(policy, reference);
  }

  public boolean isPermanent() {
    return endMicros == CheckResult.NEVER;
  }

  /** Returns when it ends, or null if it does not. */
  public @Nullable Instant end() {
    return isPermanent() ? null : Instant.EPOCH.plus(endMicros, ChronoUnit.MICROS);
  }
}
