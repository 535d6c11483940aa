package dev.ratelimit.store;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A placeholder for Redis when the application has no connection factory. That is valid as long as
 * no limits are configured.
 */
public final class AbsentStore implements Store, SharedRecords, OverrideStore {

  @Override
  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    return failure();
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    return failure();
  }

  @Override
  public SharedRecords sharedRecords() {
    return this;
  }

  @Override
  public CompletableFuture<Snapshot> read(RecordSet set, Snapshot known) {
    return CompletableFuture.completedFuture(known);
  }

  @Override
  public CompletableFuture<Snapshot> post(RecordSet set, Item item) {
    return failure();
  }

  @Override
  public CompletableFuture<Snapshot> mark(RecordSet set, String id) {
    return failure();
  }

  @Override
  public OverrideStore overrides() {
    return this;
  }

  @Override
  public CompletableFuture<Changes> changesSince(Position known) {
    return CompletableFuture.completedFuture(new Changes(false, List.of(), known, 0));
  }

  @Override
  public CompletableFuture<Pages> load(int firstPage) {
    return CompletableFuture.completedFuture(new Pages(List.of(), PAGES, Position.START));
  }

  @Override
  public CompletableFuture<Optional<Position>> write(Write how, Position known, List<Item> items) {
    return failure();
  }

  private static <T> CompletableFuture<T> failure() {
    return CompletableFuture.failedFuture(
        new StoreException(StoreException.Reason.CONNECTION, "no RedisConnectionFactory", null));
  }
}
