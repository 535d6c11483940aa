package dev.ratelimit.store.memory;

import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.support.MicroClock;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The twin of {@code records.lua}, for one node. Those who post to it bound it. */
final class MemoryRecords implements SharedRecords {

  private record Posted(Item item, long endMicros) {}

  private final MicroClock clock;
  private final Map<RecordSet, Map<String, Posted>> sharedRecords = new EnumMap<>(RecordSet.class);
  private long version;

  MemoryRecords(MicroClock clock) {
    this.clock = clock;
  }

  @Override
  public synchronized CompletableFuture<Snapshot> read(RecordSet set, Snapshot known) {
    return CompletableFuture.completedFuture(known.version() == version ? known : snapshot(set));
  }

  @Override
  public synchronized CompletableFuture<Snapshot> post(RecordSet set, Item item) {
    itemsOf(set).remove(item.id());
    itemsOf(set).put(item.id(), new Posted(item, Item.endOf(item.lifeMicros(), clock.nowMicros())));
    version++;
    return CompletableFuture.completedFuture(snapshot(set));
  }

  @Override
  public synchronized CompletableFuture<Snapshot> addMissing(RecordSet set, List<Item> items) {
    Snapshot before = snapshot(set);
    items.stream()
        .filter(item -> !before.has(item.id()))
        .forEach(
            item -> {
              var unused = post(set, item);
            });
    return CompletableFuture.completedFuture(snapshot(set));
  }

  synchronized void clear() {
    sharedRecords.clear();
    version++;
  }

  private Snapshot snapshot(RecordSet set) {
    long now = clock.nowMicros();
    Collection<Posted> posted = itemsOf(set).values();
    posted.removeIf(one -> one.endMicros <= now);
    return new Snapshot(
        version,
        posted.stream()
            .map(one -> new Item(one.item.id(), one.item.fields(), Item.lifeOf(one.endMicros, now)))
            .toList());
  }

  private Map<String, Posted> itemsOf(RecordSet set) {
    return sharedRecords.computeIfAbsent(set, unused -> new LinkedHashMap<>());
  }
}
