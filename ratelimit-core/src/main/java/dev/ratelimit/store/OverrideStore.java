package dev.ratelimit.store;

import dev.ratelimit.store.SharedRecords.Item;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * Keeps the overrides in pages, and a log of the latest changes. A node loads the pages once, and
 * then follows the log. Each call does a bounded amount of work. Thread-safe; no method blocks.
 *
 * <p>Items have {@link OverrideIds}. One without fields is a tombstone: it takes the place of a
 * stored item, and keeps {@link Write#ADD_MISSING} from bringing that back.
 */
public interface OverrideStore {

  /** Part of the stored format. */
  int PAGES = 1_024;

  int LOG_LENGTH = 20_000;
  int CHANGES_PER_READ = 500;
  int PAGES_PER_WRITE = 4;
  int ITEMS_PER_WRITE = 128;

  /** How a write treats its items. Each item that is written is also added to the log. */
  enum Write {
    /** Puts each in place of the one with its id. */
    REPLACE,
    /** The same, but only if the log ends at the given position. */
    REPLACE_IF_UNCHANGED,
    /** Adds those whose ids are not stored. */
    ADD_MISSING,
    /** Only logs them. Their ids may be any text. */
    ANNOUNCE
  }

  /**
   * A place in the log.
   *
   * @param token distinguishes logs of the same length, such as those before and after a loss of
   *     data
   */
  record Position(long sequence, long token) {
    public static final Position START = new Position(0, 0);
  }

  /**
   * The next part of the log, oldest first. It includes expired items.
   *
   * @param missed whether the log no longer continues from the given position, in which case there
   *     are no items
   * @param formatOneVersion the version of {@link SharedRecords.RecordSet#OVERRIDES}
   */
  record Changes(boolean missed, List<Item> items, Position next, long formatOneVersion) {
    public boolean mayHaveMore() {
      return items.size() >= CHANGES_PER_READ;
    }
  }

  /**
   * The items of one or more pages. They may include tombstones and expired items.
   *
   * @param nextPage {@link #PAGES} after the last
   * @param logEnd where the log ended when they were read
   */
  record Pages(List<Item> items, int nextPage, Position logEnd) {}

  CompletableFuture<Changes> changesSince(Position known);

  CompletableFuture<Pages> load(int firstPage);

  /**
   * Writes one of the {@link #batches}, in one atomic step.
   *
   * @return where the log ends now; empty if it refused, because a page is full or the log has
   *     moved on
   */
  CompletableFuture<Optional<Position>> write(Write how, Position known, List<Item> items);

  /** Splits items into lists that are small enough for one write. A key's items stay together. */
  static List<List<Item>> batches(List<Item> items) {
    Map<Integer, List<Item>> byPage =
        items.stream().collect(Collectors.groupingBy(item -> OverrideIds.pageOf(item.id())));
    List<List<Item>> batches = new ArrayList<>();
    List<Item> batch = new ArrayList<>();
    int pages = 0;
    for (List<Item> page : byPage.values()) {
      if (pages == 0 || pages == PAGES_PER_WRITE || batch.size() + page.size() > ITEMS_PER_WRITE) {
        batch = new ArrayList<>();
        batches.add(batch);
        pages = 0;
      }
      batch.addAll(page);
      pages++;
    }
    return batches;
  }
}
