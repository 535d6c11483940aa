package dev.ratelimit.engine.outage;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.memory.LocalCopy;
import dev.ratelimit.store.memory.MemoryStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The memory store during an outage, for refunds, settled costs and bans. All of them are replayed.
 */
record FallbackStore(MemoryStore next, LocalCopy copy) implements ForwardingStore {
  @Override
  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    List<CheckResult> results = next.decideNow(checks);
    if (CheckResult.allFit(results)) {
      copy.addUncharged(checks);
    }
    return CompletableFuture.completedFuture(results);
  }
}
