package dev.ratelimit.store.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.support.MicroClock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/**
 * The in-memory counterpart of {@code overrides.lua}. It has no size limit of its own; its callers
 * bound it.
 */
final class MemoryOverrides implements OverrideStore {

  private final MicroClock clock;
  private final LongSupplier formatOneVersion;
  private final Map<Integer, Map<String, StoredItem>> pages = new HashMap<>();

  /** By the sequence number before the change. */
  private final NavigableMap<Long, StoredItem> log = new TreeMap<>();

  private long sequence;
  private long timesCleared;

  MemoryOverrides(MicroClock clock, LongSupplier formatOneVersion) {
    this.clock = clock;
    this.formatOneVersion = formatOneVersion;
  }

  @Override
  public synchronized CompletableFuture<Changes> changesSince(Position known) {
    long version = formatOneVersion.getAsLong();
    if (!known.equals(at(known.sequence())) || known.sequence() < sequence - log.size()) {
      return completedFuture(new Changes(true, List.of(), known, version));
    }
    long now = clock.nowMicros();
    List<Item> items =
        log.tailMap(known.sequence()).values().stream()
            .limit(CHANGES_PER_READ)
            .map(stored -> stored.at(now))
            .toList();
    return completedFuture(new Changes(false, items, at(known.sequence() + items.size()), version));
  }

  @Override
  public synchronized CompletableFuture<Pages> load(int firstPage) {
    long now = clock.nowMicros();
    List<Item> items =
        pages.entrySet().stream()
            .filter(page -> page.getKey() >= firstPage)
            .flatMap(page -> page.getValue().values().stream())
            .map(stored -> stored.at(now))
            .toList();
    return completedFuture(new Pages(items, PAGES, at(sequence)));
  }

  @Override
  public synchronized CompletableFuture<Optional<Position>> write(
      Write how, Position known, List<Item> items) {
    if (how == Write.REPLACE_IF_UNCHANGED && !known.equals(at(sequence))) {
      return completedFuture(Optional.empty());
    }
    long now = clock.nowMicros();
    for (Item item : items) {
      StoredItem stored = StoredItem.of(item, now);
      if (how == Write.ANNOUNCE || put(how, stored, now)) {
        log.put(sequence++, stored);
        log.remove(sequence - LOG_LENGTH - 1);
      }
    }
    return completedFuture(Optional.of(at(sequence)));
  }

  synchronized void clear() {
    pages.clear();
    log.clear();
    sequence = 0;
    timesCleared++;
  }

  /** Returns whether to log the item. */
  private boolean put(Write how, StoredItem item, long now) {
    Map<String, StoredItem> page =
        pages.computeIfAbsent(OverrideIds.pageOf(item.id()), unused -> new HashMap<>());
    page.values().removeIf(stored -> stored.endMicros() <= now);
    boolean present = page.containsKey(item.id());
    if (present && how == Write.ADD_MISSING) {
      return false;
    }
    if (present || !item.fields().isEmpty()) {
      page.put(item.id(), item);
    }
    return true;
  }

  private Position at(long changes) {
    return changes == 0 ? Position.START : new Position(changes, timesCleared);
  }
}
