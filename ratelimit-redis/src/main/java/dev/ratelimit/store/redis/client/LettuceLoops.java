package dev.ratelimit.store.redis.client;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.internal.ThreadExecutorMap;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Knows the event loop of each Lettuce connection, and how far behind those loops are. */
public final class LettuceLoops implements RedisConnectionStateListener {

  /** When each loop was given the task that it has not run yet, or 0. Bounded by Lettuce's pool. */
  private final Map<Executor, AtomicLong> askedNanos = new ConcurrentHashMap<>();

  private final Map<Object, CompletableFuture<EventExecutor>> byConnection =
      Collections.synchronizedMap(new WeakHashMap<>());

  /**
   * Records the connection's event loop. Lettuce calls this on that loop, and offers no other way
   * to find it.
   */
  @Override
  public void onRedisConnected(RedisChannelHandler<?, ?> connection, SocketAddress server) {
    EventExecutor loop = ThreadExecutorMap.currentExecutor();
    askedNanos.putIfAbsent(loop, new AtomicLong());
    loopOf(connection).complete(loop);
  }

  /** Returns the loop of a connection that has just been opened. May block. */
  public EventExecutor of(Object connection, Duration timeout) {
    return loopOf(connection).orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  /** Measures the lag by giving each loop a task. */
  public long lagNanos() {
    long now = System.nanoTime();
    long longest = 0;
    for (Map.Entry<Executor, AtomicLong> loop : askedNanos.entrySet()) {
      AtomicLong asked = loop.getValue();
      long since = asked.compareAndExchange(0, now);
      if (since != 0) {
        longest = Math.max(longest, now - since);
      } else {
        try {
          loop.getKey().execute(() -> asked.set(0));
        } catch (RejectedExecutionException shutDown) {
          asked.set(0);
        }
      }
    }
    return longest;
  }

  private CompletableFuture<EventExecutor> loopOf(Object connection) {
    return byConnection.computeIfAbsent(connection, unused -> new CompletableFuture<>());
  }
}
