package dev.ratelimit.admin;

import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.store.SharedRecords.RecordSet;
import dev.ratelimit.store.SharedRecords.Snapshot;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Sha256;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Translates the changes that version 0.1 nodes make to their record set into writes to format 2.
 *
 * <p>Each override is imported together with a receipt. While the receipt matches, the override is
 * not imported again, even if it has since been changed or removed in format 2. A receipt without a
 * matching override means that a 0.1 node has removed the override. Not thread-safe.
 */
final class FormatOneImport {

  /**
   * Version 0.1 lets its record set expire when the last override is removed. This item prevents
   * that. A record set without it has therefore been lost or deleted, and no override is removed in
   * response.
   */
  private static final String MARK = "imported";

  private static final String RESET = "reset:";

  private final AdminStore store;
  private final Notices notices;

  /** Each receipt's fields: the override's end on the store's clock, and a digest of its text. */
  private final Map<OverrideIds, List<String>> receipts = new HashMap<>();

  private Snapshot snapshot = Snapshot.BLANK;
  private boolean upToDate;

  FormatOneImport(AdminStore store, Notices notices) {
    this.store = store;
    this.notices = notices;
  }

  /** Notes an item of format 2, if it is a receipt. */
  void apply(Item item) {
    OverrideIds ids = OverrideIds.ofItem(item.id());
    if (ids != null && item.id().equals(ids.imported())) {
      boolean valid = item.fields().size() == 2 && item.fields().get(0).matches("\\d{1,16}");
      receipts.compute(ids, (key, old) -> valid && item.lifeMicros() > 0 ? item.fields() : null);
    }
  }

  void replaceAll(List<Item> items) {
    receipts.clear();
    items.forEach(this::apply);
    upToDate = false;
  }

  /**
   * Returns the writes that are due. They are valid only if format 2 has not changed since this
   * node read it. Blocks.
   *
   * @param version the record set's version, as of the last change that was applied
   */
  List<Item> dueWrites(long version) {
    if (upToDate && version == snapshot.version()) {
      return List.of();
    }
    upToDate = false;
    advanceTo(version == 0 ? Snapshot.BLANK : store.read(RecordSet.OVERRIDES, Snapshot.BLANK));
    if (!snapshot.has(MARK)) {
      Set<OverrideIds> present =
          snapshot.items().stream()
              .flatMap(item -> Stream.ofNullable(OverrideIds.ofFormatOne(item.id())))
              .collect(Collectors.toSet());
      List<Item> lost =
          receipts.keySet().stream()
              .filter(ids -> !present.contains(ids))
              .map(ids -> OverrideWrites.tombstone(ids.imported()))
              .toList();
      if (!lost.isEmpty()) {
        return lost;
      } else if (!present.isEmpty()) {
        advanceTo(store.mark(RecordSet.OVERRIDES, MARK));
      }
    }
    List<Item> writes = differences();
    upToDate = writes.isEmpty();
    return writes;
  }

  private List<Item> differences() {
    long now = snapshot.nowMicros();
    List<Item> writes = new ArrayList<>();
    Map<OverrideIds, List<String>> unmatched = new HashMap<>(receipts);
    for (Item item : snapshot.items()) {
      KeyOverride override = isOverride(item) ? KeyOverride.read(item, now) : null;
      if (override != null) {
        List<String> receipt =
            List.of(
                Long.toString(override.endMicros()),
                Sha256.hex(String.join("\n", item.fields())).substring(0, 16));
        if (!receipt.equals(unmatched.remove(override.ids()))) {
          long life = Item.endOf(item.lifeMicros(), MicroClock.SKEW_MICROS);
          writes.addAll(OverrideWrites.setting(override, now));
          writes.add(new Item(override.ids().imported(), receipt, life));
        }
      }
    }
    unmatched.forEach(
        (ids, receipt) -> {
          if (Long.parseLong(receipt.get(0)) > now) {
            writes.addAll(OverrideWrites.removing(ids));
            writes.add(OverrideWrites.tombstone(ids.imported()));
          } else {
            receipts.remove(ids);
          }
        });
    return writes;
  }

  /** Moves to the next snapshot, and applies the resets that are new in it. */
  private void advanceTo(Snapshot next) {
    Set<String> seen = snapshot.items().stream().map(Item::id).collect(Collectors.toSet());
    for (Item item : next.items()) {
      if (item.id().startsWith(RESET) && item.fields().size() >= 2 && !seen.contains(item.id())) {
        notices.receiveReset(item.fields().get(0), item.fields().get(1));
      }
    }
    snapshot = next;
  }

  private static boolean isOverride(Item item) {
    return OverrideIds.ofFormatOne(item.id()) != null;
  }
}
