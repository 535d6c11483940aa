package dev.ratelimit.store.redis;

import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.SharedRecords;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Copies overrides from the record set without a hash tag to the one with. Version 0.1 used hash
 * tags only on a Cluster that Lettuce or Jedis was set up for. The old record set stays, for nodes
 * that still read it.
 */
final class OverrideMigration {

  /** Keeps an override that has been removed since from being copied again. */
  private static final SharedRecords.Item DONE =
      new SharedRecords.Item("migrated", List.of(), CheckResult.NEVER);

  private OverrideMigration() {}

  static CompletableFuture<?> run(SharedRecords untagged, SharedRecords tagged) {
    return read(untagged)
        .thenCompose(old -> read(tagged).thenCompose(current -> copy(old, current, tagged)));
  }

  private static CompletableFuture<SharedRecords.Snapshot> copy(
      SharedRecords.Snapshot old, SharedRecords.Snapshot current, SharedRecords target) {
    CompletableFuture<SharedRecords.Snapshot> last = CompletableFuture.completedFuture(current);
    if (!old.items().isEmpty() && !current.has(DONE.id())) {
      for (SharedRecords.Item item :
          Stream.concat(old.items().stream(), Stream.of(DONE)).toList()) {
        if (!current.has(item.id())) {
          last = last.thenCompose(previous -> target.post(SharedRecords.RecordSet.OVERRIDES, item));
        }
      }
    }
    return last;
  }

  private static CompletableFuture<SharedRecords.Snapshot> read(SharedRecords sharedRecords) {
    return sharedRecords.read(SharedRecords.RecordSet.OVERRIDES, SharedRecords.Snapshot.BLANK);
  }
}
