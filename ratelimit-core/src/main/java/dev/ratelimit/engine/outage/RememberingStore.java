package dev.ratelimit.engine.outage;

import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.memory.LocalCopy;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Lists;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Wraps Redis for the engine. It copies each result to this node's memory, so that counting can
 * continue from there in an outage. An adjustment that Redis does not accept is kept for replay.
 */
record RememberingStore(
    Store next, MemoryStore memory, LocalCopy copy, DataLossDetector losses, Replay replay)
    implements ForwardingStore {
  @Override
  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    int shard = next.shardOf(checks.get(0).limitKey());
    CompletableFuture<Void> upToDate =
        next.isAvailable(shard)
            ? Futures.then(losses.check(shard), checked -> replay.sendBacklogsOf(checks))
            : Futures.DONE;
    return Futures.then(
            upToDate.isDone() ? Futures.DONE : upToDate.exceptionally(failure -> null),
            ready -> next.decide(checks))
        .handle(
            (results, failure) ->
                failure == null
                    ? remember(shard, checks, results)
                    : keepIfAdjustment(checks, StoreException.of(failure)));
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, LimitKey limitKey) {
    var unused = memory.erase(counters, limitKey);
    return next.erase(counters, limitKey);
  }

  private List<CheckResult> remember(int shard, List<Check> checks, List<CheckResult> results) {
    // An answer from a Redis that has lost its data must not replace what is to be restored.
    if (losses.isChecked(shard)) {
      copy.remember(checks, results, false);
      for (int i = 0; i < checks.size(); i++) {
        if (results.get(i).resetMicros() > 0 && LocalCopy.isRestorable(checks.get(i).counter())) {
          losses.watch(shard);
        }
      }
    } else {
      var unused = losses.check(shard);
    }
    return results;
  }

  /** Releasing and renewing permits have retries of their own. */
  private List<CheckResult> keepIfAdjustment(List<Check> checks, StoreException failure) {
    if (Lists.any(
        checks,
        check ->
            check.action() != Check.Action.ADJUST
                || (check.counter().limit() instanceof Concurrency && check.cost() != 0))) {
      throw failure;
    }
    List<CheckResult> results = memory.decideNow(checks);
    failure.ifNotCharged(() -> copy.addUncharged(checks));
    return results;
  }
}
