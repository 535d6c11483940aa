package dev.ratelimit.engine.lease;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.support.Futures;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The leases' calls to the store. No request waits for them, but a sweep and the shutdown do. */
final class LeaseStore {

  private final Store store;

  /** Bounded by the store's own queues. */
  private final Set<CompletableFuture<?>> inFlight = ConcurrentHashMap.newKeySet();

  LeaseStore(Store store) {
    this.store = store;
  }

  boolean isAvailable(LimitKey limitKey) {
    return store.isAvailable(store.shardOf(limitKey));
  }

  /** Checks that are to be sent once their lease's monitor is free. */
  final class Outgoing {
    final CompletableFuture<Void> sent = new CompletableFuture<>();
    private final List<Check> checks;

    /** From now on, the shutdown waits for them. */
    Outgoing(List<Check> checks) {
      this.checks = checks;
      inFlight.add(sent);
    }

    @SuppressWarnings("CollectionUndefinedEquality") // Futures are equal by identity.
    void send() {
      LeaseStore.this.send(checks);
      inFlight.remove(sent);
      sent.complete(null);
    }
  }

  void send(List<Check> checks) {
    if (!checks.isEmpty()) {
      call(checks, results -> {});
    }
  }

  /** The callback gets null if the store fails. */
  // The callback handles every outcome, and futures are equal by identity.
  @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"})
  void call(List<Check> checks, Consumer<@Nullable List<CheckResult>> callback) {
    CompletableFuture<Void> ended = new CompletableFuture<>();
    inFlight.add(ended);
    store
        .decide(checks)
        .whenComplete((results, failure) -> callback.accept(results))
        .whenComplete(
            (results, failure) -> {
              inFlight.remove(ended);
              ended.complete(null);
            });
  }

  int callsInFlight() {
    return inFlight.size();
  }

  /** Completes when the calls that are now in flight have ended. */
  CompletableFuture<Void> currentCallsEnded() {
    return Futures.all(List.copyOf(inFlight));
  }

  /** Completes when those, and the calls that their callbacks make, have ended. */
  CompletableFuture<Void> idle() {
    return inFlight.isEmpty() ? Futures.DONE : currentCallsEnded().thenCompose(ended -> idle());
  }
}
