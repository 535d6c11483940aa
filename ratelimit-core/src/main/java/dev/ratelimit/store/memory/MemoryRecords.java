package dev.ratelimit.store.memory;

import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.support.MicroClock;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The in-memory counterpart of {@code records.lua}. It has no size limit of its own; its callers
 * bound it.
 */
final class MemoryRecords implements SharedRecords {

  private final MicroClock clock;
  private final Map<RecordSet, Map<String, StoredItem>> sets = new EnumMap<>(RecordSet.class);
  private final Map<RecordSet, Long> versions = new ConcurrentHashMap<>();
  private final MemoryOverrides overrides;
  private long posts;

  MemoryRecords(MicroClock clock) {
    this.clock = clock;
    this.overrides = new MemoryOverrides(clock, () -> versionOf(RecordSet.OVERRIDES));
  }

  @Override
  public synchronized CompletableFuture<Snapshot> read(RecordSet set, Snapshot known) {
    return CompletableFuture.completedFuture(
        known.version() == versionOf(set) ? known : snapshot(set));
  }

  @Override
  public synchronized CompletableFuture<Snapshot> post(RecordSet set, Item item) {
    itemsOf(set).remove(item.id());
    itemsOf(set).put(item.id(), StoredItem.of(item, clock.nowMicros()));
    versions.put(set, ++posts);
    return CompletableFuture.completedFuture(snapshot(set));
  }

  @Override
  public synchronized CompletableFuture<Snapshot> mark(RecordSet set, String id) {
    return itemsOf(set).containsKey(id) ? read(set, Snapshot.BLANK) : post(set, Item.mark(id));
  }

  @Override
  public OverrideStore overrides() {
    return overrides;
  }

  synchronized void clear() {
    sets.clear();
    versions.clear();
    overrides.clear();
  }

  private long versionOf(RecordSet set) {
    return versions.getOrDefault(set, 0L);
  }

  private Snapshot snapshot(RecordSet set) {
    long now = clock.nowMicros();
    Collection<StoredItem> posted = itemsOf(set).values();
    posted.removeIf(one -> one.endMicros() <= now);
    return new Snapshot(versionOf(set), now, posted.stream().map(one -> one.at(now)).toList());
  }

  private Map<String, StoredItem> itemsOf(RecordSet set) {
    return sets.computeIfAbsent(set, unused -> new LinkedHashMap<>());
  }
}
