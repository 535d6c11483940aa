package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.redis.batch.Batcher;
import dev.ratelimit.store.redis.connection.RedisErrors;
import dev.ratelimit.store.redis.connection.Script;
import dev.ratelimit.store.redis.connection.Topology;
import dev.ratelimit.store.redis.keys.KeyLayout;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.store.redis.records.OverrideMigration;
import dev.ratelimit.store.redis.records.RedisRecords;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Holds calls back until the {@link KeyLayout} of a Redis is known, and then passes them on. */
final class LazyKeyspace {

  private record Waiting<T>(
      Function<Keyspace, CompletableFuture<T>> call, CompletableFuture<T> result) {
    @SuppressWarnings("FutureReturnValueIgnored") // Every outcome ends in the result.
    void send(Keyspace keyspace) {
      if (!result.isDone()) {
        CompletableFuture<T> sent = call.apply(keyspace);
        result.whenComplete((value, failure) -> sent.cancel(false));
        sent.whenComplete(
            (value, failure) -> {
              if (failure == null) {
                result.complete(value);
              } else {
                result.completeExceptionally(failure);
              }
            });
      }
    }
  }

  private final Topology topology;
  private final RedisOptions options;
  private final ScheduledExecutorService timer;
  private volatile @Nullable Keyspace keyspace;
  private final Queue<Waiting<?>> waiting = new ConcurrentLinkedQueue<>();

  /** Includes the call that is being sent. Changed under the queue's monitor. */
  private volatile int waitingCount;

  /** Throws an {@link IllegalArgumentException} if the key prefix does not suit this Redis. */
  LazyKeyspace(Topology topology, RedisOptions options, ScheduledExecutorService timer) {
    this.options = options;
    this.timer = timer;
    this.topology = topology;
    KeyLayout layout =
        switch (options.sharded()) {
          case FALSE -> KeyLayout.UNTAGGED;
          case TRUE -> topology.layout() == KeyLayout.TAGGED ? KeyLayout.TAGGED : null;
          case AUTO -> topology.layout();
        };
    if (layout == KeyLayout.TAGGED && options.keyPrefix().contains("{")) {
      close();
      throw new IllegalArgumentException(
          "On a Cluster, braces choose a key's slot. Use a prefix without them.");
    }
    this.keyspace = layout == null ? null : new Keyspace(topology.router(), layout, options, timer);
  }

  /** Returns null until the layout is known. */
  @Nullable Keyspace keyspace() {
    return keyspace;
  }

  /** Makes calls in order, as soon as the layout is known. Cancelling the result withdraws one. */
  <T> CompletableFuture<T> call(Function<Keyspace, CompletableFuture<T>> call) {
    Keyspace known = keyspace;
    return known != null && waitingCount == 0 ? call.apply(known) : afterDetection(call);
  }

  long lagNanos() {
    Keyspace known = keyspace;
    return Math.max(topology.lagNanos().getAsLong(), known == null ? 0 : known.lagNanos());
  }

  @Nullable String evictionPolicy() {
    return topology.router().evictionPolicy();
  }

  void close() {
    topology.router().close();
  }

  /** Calls share the detection in progress. The first call after a failed one starts another. */
  @SuppressWarnings("FutureReturnValueIgnored") // Every outcome ends in the calls' results.
  private <T> CompletableFuture<T> afterDetection(Function<Keyspace, CompletableFuture<T>> call) {
    Waiting<T> mine = new Waiting<>(call, new CompletableFuture<>());
    boolean first;
    synchronized (waiting) {
      if (waitingCount >= Batcher.MAX_WAITING) {
        return CompletableFuture.failedFuture(Batcher.overload());
      }
      waiting.add(mine);
      first = waitingCount == 0;
      waitingCount = waitingCount + 1;
    }
    if (first) {
      Keyspace known = keyspace;
      (known != null
              ? CompletableFuture.completedFuture(known)
              : LayoutDetector.detect(topology.router(), options).thenCompose(this::open))
          .whenComplete(this::resume);
    }
    return mine.result;
  }

  private void resume(@Nullable Keyspace detected, @Nullable Throwable failure) {
    keyspace = detected;
    for (boolean more = true; more; ) {
      Waiting<?> next = waiting.remove();
      if (detected != null) {
        next.send(detected);
      } else {
        StoreException cause = RedisErrors.explain(requireNonNull(failure));
        next.result.completeExceptionally(
            StoreException.notRun(
                cause.reason(), String.valueOf(cause.getMessage()), cause.getCause()));
      }
      synchronized (waiting) {
        waitingCount = waitingCount - 1;
        more = waitingCount > 0;
      }
    }
  }

  private CompletableFuture<Keyspace> open(KeyLayout layout) {
    if (layout == KeyLayout.UNTAGGED) {
      return CompletableFuture.completedFuture(
          new Keyspace(this::runUntagged, layout, options, timer));
    }
    Keyspace tagged = new Keyspace(topology.router(), layout, options, timer);
    RedisRecords untagged =
        new RedisRecords(
            topology.router(), RedisKeys.untagged(options.keyPrefix()), options.applicationClock());
    return OverrideMigration.run(untagged, tagged.sharedRecords()).thenApply(done -> tagged);
  }

  /** A hosted Redis can be sharded while it runs. Then the layout is detected again. */
  private CompletableFuture<byte[]> runUntagged(int shard, Supplier<Script.Call> call) {
    return topology
        .router()
        .run(shard, call)
        .whenComplete(
            (reply, failure) -> {
              Keyspace known = keyspace;
              if (failure != null
                  && RedisErrors.isFromCluster(failure)
                  && known != null
                  && known.shardCount() == 1) {
                keyspace = null;
              }
            });
  }
}
