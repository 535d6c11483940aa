package dev.ratelimit.store.redis.records;

import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.store.SharedRecords.RecordSet;
import dev.ratelimit.store.SharedRecords.Snapshot;
import dev.ratelimit.support.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Copies overrides from the keys without a hash tag to those with one, once. Version 0.1 used hash
 * tags only on a Cluster that Lettuce or Jedis was set up for. The old keys stay, for nodes that
 * still read them.
 */
public final class OverrideMigration {

  /** Keeps an override that has been removed since from being copied again. */
  private static final String DONE = "migrated";

  private OverrideMigration() {}

  public static CompletableFuture<?> run(RedisRecords untagged, SharedRecords tagged) {
    return tagged
        .read(RecordSet.OVERRIDES, Snapshot.BLANK)
        .thenCompose(
            current ->
                current.has(DONE)
                    ? Futures.DONE
                    : overridesIn(untagged).thenCompose(items -> copy(items, tagged)));
  }

  /** Reads format 2 if it exists, because it already includes everything from format 1. */
  private static CompletableFuture<List<Item>> overridesIn(RedisRecords source) {
    return source
        .read(source.overrides().headKey())
        .thenCompose(head -> head.version() == 0 ? inFormatOne(source) : inFormatTwo(source));
  }

  private static CompletableFuture<List<Item>> inFormatOne(RedisRecords source) {
    return source
        .read(RecordSet.OVERRIDES, Snapshot.BLANK)
        .thenApply(set -> set.items().stream().flatMap(OverrideMigration::converted).toList());
  }

  private static Stream<Item> converted(Item item) {
    return Stream.ofNullable(OverrideIds.ofFormatOne(item.id()))
        .map(ids -> new Item(ids.forLifetime(item.lifeMicros()), item.fields(), item.lifeMicros()));
  }

  private static CompletableFuture<List<Item>> inFormatTwo(RedisRecords source) {
    List<CompletableFuture<Snapshot>> pages =
        IntStream.range(0, OverrideStore.PAGES)
            .mapToObj(page -> source.read(source.overrides().pageKey(page)))
            .toList();
    return Futures.all(pages)
        .thenApply(
            read ->
                pages.stream()
                    .flatMap(page -> page.join().items().stream())
                    .filter(item -> OverrideIds.ofItem(item.id()) != null)
                    .toList());
  }

  private static CompletableFuture<Void> copy(List<Item> items, SharedRecords target) {
    CompletableFuture<?> last = Futures.DONE;
    for (List<Item> batch : OverrideStore.batches(items)) {
      last =
          last.thenCompose(
              previous ->
                  target
                      .overrides()
                      .write(OverrideStore.Write.ADD_MISSING, OverrideStore.Position.START, batch));
    }
    return items.isEmpty()
        ? Futures.DONE
        : last.thenCompose(copied -> target.mark(RecordSet.OVERRIDES, DONE)).thenRun(() -> {});
  }
}
