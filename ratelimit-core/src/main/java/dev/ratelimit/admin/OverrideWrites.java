package dev.ratelimit.admin;

import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.SharedRecords.Item;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The items that each change of an override writes. */
final class OverrideWrites {

  /** For so long, a node that puts back lost overrides cannot undo a removal. */
  private static final long TOMBSTONE_LIFE_MICROS = TimeUnit.MINUTES.toMicros(10);

  private OverrideWrites() {}

  /** What was set last is in force, so a permanent override ends a temporary one. */
  static List<Item> setting(KeyOverride override, long now) {
    return override.isPermanent()
        ? List.of(override.item(now), tombstone(override.ids().temporary()))
        : List.of(override.item(now));
  }

  /** The permanent one goes first, so that it does not return for a moment. */
  static List<Item> removing(OverrideIds ids) {
    return List.of(tombstone(ids.permanent()), tombstone(ids.temporary()));
  }

  static Item tombstone(String id) {
    return new Item(id, List.of(), TOMBSTONE_LIFE_MICROS);
  }
}
