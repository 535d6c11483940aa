package dev.ratelimit.admin;

import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.SharedRecords.Item;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The items that each change of an override writes. */
final class OverrideWrites {

  /**
   * How long a removal is remembered, so that a node that restores lost overrides cannot undo it.
   */
  private static final long TOMBSTONE_LIFE_MICROS = TimeUnit.MINUTES.toMicros(10);

  private OverrideWrites() {}

  /** A permanent override also removes any temporary one, so that the latest change is in force. */
  static List<Item> setting(KeyOverride override, long now) {
    return override.isPermanent()
        ? List.of(override.item(now), tombstone(override.ids().temporary()))
        : List.of(override.item(now));
  }

  /** Removes the permanent override first, so that it does not briefly come back into force. */
  static List<Item> removing(OverrideIds ids) {
    return List.of(tombstone(ids.permanent()), tombstone(ids.temporary()));
  }

  static Item tombstone(String id) {
    return new Item(id, List.of(), TOMBSTONE_LIFE_MICROS);
  }
}
