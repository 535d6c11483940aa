package dev.ratelimit.engine.guard;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tracks which of a store's shards are available, and logs when an outage begins and ends. */
final class CircuitBreaker {
  private static final Logger log = LoggerFactory.getLogger(CircuitBreaker.class);

  /** What is known of a shard. */
  enum State {
    UP,
    /** Another shard has just timed out, and this one has not answered a probe since. */
    SUSPECT,
    DOWN
  }

  private final AtomicReferenceArray<State> states;
  private final IntSupplier shardCount;
  private final Consumer<RateLimitEvent> events;
  private volatile @Nullable Outage outage;
  private boolean closed;

  CircuitBreaker(IntSupplier shardCount, Consumer<RateLimitEvent> events) {
    this.shardCount = shardCount;
    this.events = events;
    this.states =
        new AtomicReferenceArray<>(
            Collections.nCopies(Store.MAX_SHARDS, State.UP).toArray(State[]::new));
  }

  State of(int shard) {
    return states.get(shard);
  }

  /** Returns null if every shard is up. */
  @Nullable Outage outage() {
    return outage;
  }

  /** Ignores later failures, which come from the shutdown. */
  synchronized void close() {
    closed = true;
  }

  synchronized void failed(int shard, StoreException failure) {
    if (closed) {
      return;
    }
    // Shards share servers and networks, so if one is silent, others probably are.
    boolean suspicious =
        states.getAndSet(shard, State.DOWN) == State.UP
            && failure.reason() == StoreException.Reason.TIMEOUT;
    if (suspicious) {

      IntStream.range(0, shardCount.getAsInt())
          .forEach(other -> states.compareAndSet(other, State.UP, State.SUSPECT));
    }
    Outage before = outage;
    if (before == null) {
      log.warn(
          "Redis is not counting (%s), so each policy's on-store-failure is in force%s. %s"
              .formatted(
                  failure.getMessage(),
                  shardCount.getAsInt() > 1 ? " for the keys of the shards that fail" : "",
                  failure.reason().action()));
      events.accept(
          new RateLimitEvent.StoreLost(
              failure.reason().name().toLowerCase(Locale.ROOT),
              String.valueOf(failure.getMessage())));
    }
    outage =
        new Outage(
            before == null ? Instant.now() : before.since(),
            failure.reason(),
            String.valueOf(failure.getMessage()),
            count(State.DOWN),
            shardCount.getAsInt());
  }

  synchronized void answered(int shard) {
    states.set(shard, State.UP);
    Outage before = outage;
    if (before != null && count(State.UP) == shardCount.getAsInt()) {
      log.info("Redis is counting again.");
      events.accept(new RateLimitEvent.StoreBack(Duration.between(before.since(), Instant.now())));
      outage = null;
    } else if (before != null) {
      outage =
          new Outage(
              before.since(),
              before.reason(),
              before.message(),
              count(State.DOWN),
              shardCount.getAsInt());
    }
  }

  private int count(State state) {
    return (int)
        IntStream.range(0, shardCount.getAsInt()).filter(shard -> of(shard) == state).count();
  }
}
