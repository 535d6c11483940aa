package dev.ratelimit.admin;

import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.OverrideStore.Changes;
import dev.ratelimit.store.OverrideStore.Pages;
import dev.ratelimit.store.OverrideStore.Position;
import dev.ratelimit.store.OverrideStore.Write;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.support.MicroClock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Brings this node up to date with the {@link OverrideStore}: from the log if it can, and otherwise
 * from the pages. Not thread-safe.
 */
final class LogFollower {

  /** The most full loads in one sync. Any remaining work is left to the next sync. */
  private static final int MAX_LOADS = 3;

  private static final int MAX_IMPORT_ATTEMPTS = 50;

  private final AdminStore store;
  private final LocalOverrides local;
  private final Notices notices;
  private final FormatOneImport formatOne;
  private final MicroClock clock;

  /** Null before the first load. */
  private @Nullable Position position;

  /** Null until this node has known an override, and so has begun to watch for lost data. */
  private @Nullable Integer lossesSeen;

  LogFollower(AdminStore store, LocalOverrides local, Notices notices, MicroClock clock) {
    this.store = store;
    this.local = local;
    this.notices = notices;
    this.formatOne = new FormatOneImport(store, notices);
    this.clock = clock;
  }

  /** Blocks, and may throw a {@link dev.ratelimit.store.StoreException}. */
  void catchUp() {
    Changes last = readToEnd();
    for (int attempt = 0; last != null && attempt < MAX_IMPORT_ATTEMPTS; attempt++) {
      List<Item> due = formatOne.dueWrites(last.formatOneVersion());
      if (due.isEmpty()) {
        break;
      }
      last = writeUntilConflict(due, last);
    }
    if (lossesSeen == null && local.keyCount() > 0) {
      lossesSeen = store.dataLosses();
    }
  }

  /** Stops when another node has written, since that may have changed what is due. */
  private @Nullable Changes writeUntilConflict(List<Item> items, Changes from) {
    Changes last = from;
    for (List<Item> batch : OverrideStore.batches(items)) {
      Position before = last.next();
      Position after = store.writeAt(before, batch);
      last = readToEnd();
      if (last == null || !last.next().equals(after)) {
        break;
      }
    }
    return last;
  }

  /**
   * Returns the last part of the log, or null if the log keeps moving on faster than it is read.
   */
  private @Nullable Changes readToEnd() {
    int loads = 0;
    Changes changes = position == null ? null : store.changesSince(position);
    while (true) {
      if (changes != null && !changes.missed()) {
        apply(changes);
        if (!changes.mayHaveMore()) {
          return changes;
        }
        changes = store.changesSince(changes.next());
      } else if (loads++ < MAX_LOADS) {
        restoreIfLost();
        changes = load();
      } else {
        return null;
      }
    }
  }

  private void apply(Changes changes) {
    long now = clock.nowMicros();
    for (Item item : changes.items()) {
      local.apply(item, now);
      formatOne.apply(item);
      notices.receive(item);
    }
    position = changes.next();
  }

  /**
   * Loads all pages, and returns the changes made since the first page was read. If the log no
   * longer has all of them, the pages are discarded.
   */
  private Changes load() {
    long now = clock.nowMicros();
    Pages pages = store.load(0);
    Position start = pages.logEnd();
    List<Item> items = new ArrayList<>(pages.items());
    while (pages.nextPage() < OverrideStore.PAGES) {
      pages = store.load(pages.nextPage());
      long elapsed = clock.nowMicros() - now;
      // Lifetimes are relative to each read. Make them all relative to the first.
      pages.items().stream()
          .map(item -> new Item(item.id(), item.fields(), Item.endOf(item.lifeMicros(), elapsed)))
          .forEach(items::add);
    }
    Changes since = store.changesSince(start);
    if (!since.missed()) {
      local.replaceAll(items, now);
      formatOne.replaceAll(items);
      notices.noteMissed();
    }
    return since;
  }

  /**
   * Restores this node's overrides if Redis has lost its data. A deliberate flush does not count as
   * a loss.
   */
  private void restoreIfLost() {
    if (lossesSeen == null) {
      return;
    }
    int losses = store.dataLosses();
    if (losses != lossesSeen) {
      long now = clock.nowMicros();
      List<Item> mine = local.all().stream().map(override -> override.item(now)).toList();
      OverrideStore.batches(mine).forEach(batch -> store.write(Write.ADD_MISSING, batch));
      lossesSeen = losses;
    }
  }
}
