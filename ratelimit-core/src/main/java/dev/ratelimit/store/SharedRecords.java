package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Small sets of items that nodes share through the store. Thread-safe; no method blocks. */
public interface SharedRecords {

  /** The record sets. Their names are part of the stored format. */
  enum RecordSet {
    /** The overrides and resets of version 0.1, which are imported into {@link #overrides}. */
    OVERRIDES,
    TOP,
    /** For the test of whether a Redis is sharded. */
    LAYOUT
  }

  /**
   * One entry of a record set.
   *
   * @param lifeMicros how much longer it stays, or {@link CheckResult#NEVER}
   */
  record Item(String id, List<String> fields, long lifeMicros) {
    /** Returns a permanent item without fields, for use as a flag. */
    public static Item mark(String id) {
      return new Item(id, List.of(), CheckResult.NEVER);
    }

    public static long endOf(long lifeMicros, long nowMicros) {
      return Math.min(nowMicros + lifeMicros, CheckResult.NEVER);
    }

    public static long lifeOf(long endMicros, long nowMicros) {
      return endMicros >= CheckResult.NEVER ? CheckResult.NEVER : endMicros - nowMicros;
    }
  }

  /**
   * A record set's live items, oldest first.
   *
   * @param version differs after each change; 0 for a record set that is not stored
   * @param nowMicros the store's time, from which the items' lives count
   */
  record Snapshot(long version, long nowMicros, List<Item> items) {
    public static final Snapshot BLANK = new Snapshot(0, 0, List.of());

    public boolean has(String itemId) {
      return items.stream().anyMatch(item -> item.id().equals(itemId));
    }
  }

  /**
   * Returns the record set. If it has not changed since {@code known}, that same snapshot is
   * returned.
   */
  CompletableFuture<Snapshot> read(RecordSet set, Snapshot known);

  /**
   * Replaces the item with the same id. An item with a lifetime of zero only removes it. Returns
   * the record set, which lacks the item if the set is full.
   */
  CompletableFuture<Snapshot> post(RecordSet set, Item item);

  /** Adds an {@link Item#mark} unless it is there, even to a full record set. Returns that set. */
  CompletableFuture<Snapshot> mark(RecordSet set, String id);

  OverrideStore overrides();
}
