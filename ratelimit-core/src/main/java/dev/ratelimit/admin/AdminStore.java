package dev.ratelimit.admin;

import dev.ratelimit.engine.guard.GuardedStore;
import dev.ratelimit.engine.outage.DataLossDetector;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.support.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Blocking access to the store, for operators and for the sync between nodes. Requests and timers
 * must not use it. Its methods throw a {@link StoreException} if the store fails, and do not open
 * the circuit breaker.
 */
public final class AdminStore {

  private final Store store;
  private final @Nullable GuardedStore guard;
  private final @Nullable DataLossDetector losses;

  /** Takes the store without its guard, and for Redis also the guard and the detector. */
  public AdminStore(Store store, @Nullable GuardedStore guard, @Nullable DataLossDetector losses) {
    this.losses = losses;
    this.store = store;
    this.guard = guard;
  }

  /** Returns whether the store is shared with other nodes and is not known to be down. */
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

  SharedRecords.Snapshot mark(SharedRecords.RecordSet set, String id) {
    return await(store.sharedRecords().mark(set, id));
  }

  OverrideStore.Changes changesSince(OverrideStore.Position known) {
    return await(overrides().changesSince(known));
  }

  OverrideStore.Pages load(int firstPage) {
    return await(overrides().load(firstPage));
  }

  /** Returns false if a page is full. */
  boolean write(OverrideStore.Write how, List<SharedRecords.Item> items) {
    return await(overrides().write(how, OverrideStore.Position.START, items)).isPresent();
  }

  /** Writes if the log ends at that position. Returns its new end, or null if it did not write. */
  OverrideStore.@Nullable Position writeAt(
      OverrideStore.Position known, List<SharedRecords.Item> items) {
    return await(overrides().write(OverrideStore.Write.REPLACE_IF_UNCHANGED, known, items))
        .orElse(null);
  }

  /**
   * Returns how often the first shard, which holds the record sets, has lost its data. Also starts
   * watching that shard.
   */
  int dataLosses() {
    if (losses == null) {
      return 0;
    }
    losses.watch(0);
    return Futures.await(losses.lossesNow(0));
  }

  private OverrideStore overrides() {
    return store.sharedRecords().overrides();
  }

  private <T> T await(CompletableFuture<T> answer) {
    return Futures.await(guard == null ? answer : guard.forOperator(answer));
  }
}
