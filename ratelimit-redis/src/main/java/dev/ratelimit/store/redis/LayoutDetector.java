package dev.ratelimit.store.redis;

import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.redis.connection.RedisErrors;
import dev.ratelimit.store.redis.connection.Router;
import dev.ratelimit.store.redis.keys.KeyLayout;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.store.redis.records.RedisRecords;
import dev.ratelimit.support.Futures;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * Finds out whether the Redis behind an address is sharded.
 *
 * <p>It writes an item in a call that starts with one routing key, and reads the item in a call for
 * each of the others. A Cluster refuses such calls, because their keys are in two slots. A proxy
 * that routes by the first key sends some of them to servers that do not have the item. The routing
 * keys are the same on every node, and so is the result.
 */
final class LayoutDetector {

  private static final long ITEM_LIFE_MICROS = 60_000_000;

  private final String itemId = UUID.randomUUID().toString();

  /** The same record set, behind each routing key. */
  private final List<SharedRecords> routes;

  /**
   * The route for writes. Its hash tag differs from the record set's, so a Cluster refuses the very
   * first call.
   */
  private final SharedRecords home;

  private LayoutDetector(Router router, RedisOptions options) {
    List<RedisKeys> tags = RedisKeys.of(options.keyPrefix(), KeyLayout.ROUTED);
    this.routes =
        tags.stream()
            .<SharedRecords>map(
                tag ->
                    new RedisRecords(
                        router, tags.get(0).routedLike(tag), options.applicationClock()))
            .toList();
    this.home = routes.get(1);
  }

  /** Fails if Redis does: a guess could split the fleet's counts. */
  static CompletableFuture<KeyLayout> detect(Router router, RedisOptions options) {
    LayoutDetector detector = new LayoutDetector(router, options);
    return detector
        .post(ITEM_LIFE_MICROS)
        .thenCompose(posted -> detector.everyRouteFindsTheItem())
        .thenCompose(oneServer -> detector.removeItem().thenApply(removed -> oneServer))
        .thenApply(
            oneServer ->
                oneServer && options.sharded() != Sharded.TRUE
                    ? KeyLayout.UNTAGGED
                    : KeyLayout.ROUTED)
        .exceptionallyCompose(
            failure ->
                RedisErrors.isFromCluster(failure)
                    ? CompletableFuture.completedFuture(KeyLayout.TAGGED)
                    : CompletableFuture.failedFuture(failure));
  }

  /**
   * A single route that misses the item proves sharding, even if another route's server is down.
   */
  private CompletableFuture<Boolean> everyRouteFindsTheItem() {
    List<CompletableFuture<Boolean>> reads = routes.stream().map(this::findsTheItem).toList();
    CompletableFuture<Void> all = Futures.all(reads);
    return all.handle(
            (done, failure) ->
                reads.stream().anyMatch(read -> !read.isCompletedExceptionally() && !read.join()))
        .thenCompose(
            missed ->
                missed ? CompletableFuture.completedFuture(false) : all.thenApply(done -> true));
  }

  /**
   * Fails if the item is gone, as after a failover, since one server would then look like several.
   */
  private CompletableFuture<SharedRecords.Snapshot> removeItem() {
    return findsTheItem(home)
        .thenCompose(
            found ->
                found
                    ? post(0)
                    : CompletableFuture.failedFuture(
                        new IllegalStateException(
                            "Redis lost a key while it was tested for sharding")));
  }

  private CompletableFuture<Boolean> findsTheItem(SharedRecords route) {
    return route
        .read(SharedRecords.RecordSet.LAYOUT, SharedRecords.Snapshot.BLANK)
        .thenApply(snapshot -> snapshot.has(itemId));
  }

  private CompletableFuture<SharedRecords.Snapshot> post(long lifeMicros) {
    return home.post(
        SharedRecords.RecordSet.LAYOUT, new SharedRecords.Item(itemId, List.of(), lifeMicros));
  }
}
