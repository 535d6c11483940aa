package dev.ratelimit.engine.outage;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.memory.LocalCopy;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices when a shard that holds quotas, bans or overrides has been emptied.
 *
 * <p>The first node writes a marker, whose receipt records the time. A newer marker means that the
 * data is gone. If the server is still the same, an operator has flushed Redis, and this node drops
 * its copy. Otherwise Redis has restarted or failed over, and this node restores its copy.
 */
public final class DataLossDetector {
  private static final Logger log = LoggerFactory.getLogger(DataLossDetector.class);

  static final long INTERVAL_MICROS = 1_000_000;
  private static final long MARKER_LIFE_MICROS = TimeUnit.DAYS.toMicros(400);
  private static final Counter MARKER =
      new Counter("marker", new TokenBucket(1, MARKER_LIFE_MICROS, 1));

  private static final class Shard {
    volatile boolean watched;

    /** The marker's receipt at the last read, or 0 before the first. */
    volatile long marker;

    volatile long serverId;
    final AtomicInteger losses = new AtomicInteger();
    final AtomicReference<CompletableFuture<Void>> reading = new AtomicReference<>(Futures.DONE);
  }

  private final Store redis;
  private final LocalCopy copy;
  private final List<Shard> shards = Stream.generate(Shard::new).limit(Store.MAX_SHARDS).toList();

  DataLossDetector(Store redis, LocalCopy copy) {
    this.redis = redis;
    this.copy = copy;
  }

  /** Reads the watched shards' markers in the background, from now on. */
  void start(Scheduler scheduler) {
    scheduler.repeat(
        () -> {
          for (int index = 0; index < redis.shardCount(); index++) {
            if (shards.get(index).watched && redis.isAvailable(index)) {
              var unused = readMarker(index);
            }
          }
          return Futures.DONE;
        },
        INTERVAL_MICROS);
  }

  /** Starts watching a shard, because it holds data that this node could restore. */
  public void watch(int index) {
    Shard shard = shards.get(index);
    if (!shard.watched) {
      shard.watched = true;
      var unused = readMarker(index);
    }
  }

  /**
   * Returns how often the shard has lost its data, after reading its marker. Fails if Redis does.
   */
  public CompletableFuture<Integer> lossesNow(int index) {
    return readMarker(index).thenApply(done -> shards.get(index).losses.get());
  }

  /** Returns false from a change of server until the next read has shown what the shard holds. */
  boolean isChecked(int index) {
    Shard shard = shards.get(index);
    return shard.marker == 0 || shard.serverId == redis.serverId(index);
  }

  /** Reads the shard's marker unless it {@link #isChecked}. Fails if Redis does. */
  CompletableFuture<Void> check(int index) {
    return isChecked(index) ? Futures.DONE : readMarker(index);
  }

  /** Callers share the read in progress. */
  private CompletableFuture<Void> readMarker(int index) {
    Shard shard = shards.get(index);
    CompletableFuture<Void> last = requireNonNull(shard.reading.get());
    CompletableFuture<Void> start = new CompletableFuture<>();
    CompletableFuture<Void> next =
        start
            .thenCompose(now -> redis.decide(List.of(new Check(MARKER, redis.keyIn(index), 1))))
            .thenAccept(results -> compare(index, results.get(0).receipt()));
    if (last.isDone() && shard.reading.compareAndSet(last, next)) {
      start.complete(null);
      return next;
    }
    return requireNonNull(shard.reading.get());
  }

  private void compare(int index, long marker) {
    Shard shard = shards.get(index);
    long serverId = redis.serverId(index);
    boolean lastHasExpired = marker - MARKER_LIFE_MICROS >= shard.marker;
    // An older marker has come from a backup, and so have its counts.
    if (marker > shard.marker && !lastHasExpired) {
      Predicate<LimitKey> inShard = limitKey -> redis.shardOf(limitKey) == index;
      if (serverId == shard.serverId) {
        copy.forget(inShard);
      } else {
        log.warn(
            "Redis has come back without its data{}. This node is restoring the overrides, bans and quota counts that it knows.",
            redis.shardCount() > 1 ? " for shard " + index : "");
        copy.noteLoss(inShard);
        shard.losses.incrementAndGet();
      }
    }
    shard.marker = marker;
    shard.serverId = serverId;
  }
}
