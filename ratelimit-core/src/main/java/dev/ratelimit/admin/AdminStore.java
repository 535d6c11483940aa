package dev.ratelimit.admin;

import dev.ratelimit.engine.guard.GuardedStore;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.support.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The store for operators and for the sync between nodes. Its methods block, so no request and no
 * timer calls them. They throw a {@link StoreException} if the store fails, and open no circuit.
 */
public final class AdminStore {

  private final Store store;
  private final @Nullable GuardedStore guard;

  /** Takes the store without its guard, and the guard if there is one. */
  public AdminStore(Store store, @Nullable GuardedStore guard) {
    this.store = store;
    this.guard = guard;
  }

  /** Returns whether other nodes use it too, and it is worth asking now. */
  boolean isSharedAndAvailable() {
    return guard != null && guard.isAvailable(0);
  }

  boolean isShared() {
    return guard != null;
  }

  void registerProbes(List<Limit> inUse) {
    if (guard != null) {
      guard.registerProbes(inUse);
    }
  }

  List<CheckResult> decide(List<Check> checks) {
    return await(store.decide(checks));
  }

  void erase(List<Counter> counters, LimitKey limitKey) {
    var unused = await(store.erase(counters, limitKey));
  }

  SharedRecords.Snapshot read(SharedRecords.RecordSet set, SharedRecords.Snapshot known) {
    return await(store.sharedRecords().read(set, known));
  }

  SharedRecords.Snapshot post(SharedRecords.RecordSet set, SharedRecords.Item item) {
    return await(store.sharedRecords().post(set, item));
  }

  private <T> T await(CompletableFuture<T> answer) {
    return Futures.await(guard == null ? answer : guard.forOperator(answer));
  }
}
