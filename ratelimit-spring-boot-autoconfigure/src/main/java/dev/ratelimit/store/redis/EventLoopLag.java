package dev.ratelimit.store.redis;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.netty.util.internal.ThreadExecutorMap;
import java.net.SocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;

/** Tells how far behind the event loops of Lettuce's connections are, by giving them a task. */
final class EventLoopLag implements RedisConnectionStateListener {

  /** When each loop was given the task that it has not run yet, or 0. Bounded by Lettuce's pool. */
  private final Map<Executor, AtomicLong> askedNanos = new ConcurrentHashMap<>();

  /** Lettuce calls this on the connection's loop, and has no other way to name it. */
  @Override
  public void onRedisConnected(RedisChannelHandler<?, ?> connection, SocketAddress server) {
    askedNanos.putIfAbsent(ThreadExecutorMap.currentExecutor(), new AtomicLong());
  }

  long nanos() {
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
}
