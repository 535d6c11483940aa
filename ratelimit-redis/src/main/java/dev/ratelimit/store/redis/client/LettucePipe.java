package dev.ratelimit.store.redis.client;

import dev.ratelimit.store.redis.connection.Connection;
import dev.ratelimit.store.redis.connection.MinRttTracker;
import dev.ratelimit.store.redis.connection.MonotonicClock;
import dev.ratelimit.support.Futures;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.netty.util.concurrent.EventExecutor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A Lettuce connection that keeps commands in order. Netty writes at once on the connection's own
 * event loop, and queues the writes of other threads. So a command from the loop is queued too, if
 * an earlier one is still waiting.
 */
public final class LettucePipe implements Connection {

  private final StatefulRedisConnection<byte[], byte[]> connection;
  private final EventExecutor loop;
  private final AtomicInteger queued = new AtomicInteger();

  // These belong to the event loop.
  private final MinRttTracker roundTrip = new MinRttTracker();
  private CompletableFuture<?> lastFlushed = Futures.DONE;
  private @Nullable CompletableFuture<?> lastUnflushed;

  public LettucePipe(StatefulRedisConnection<byte[], byte[]> connection, EventExecutor loop) {
    this.connection = connection;
    this.loop = loop;
    connection.setAutoFlushCommands(false);
  }

  @Override
  public CompletableFuture<List<Object>> send(Command command, byte[]... arguments) {
    CommandArgs<byte[], byte[]> encoded = new CommandArgs<>(ByteArrayCodec.INSTANCE);
    for (byte[] argument : arguments) {
      encoded.add(argument);
    }
    AsyncCommand<byte[], byte[], List<Object>> call =
        new AsyncCommand<>(
            new io.lettuce.core.protocol.Command<>(
                CommandType.valueOf(command.name()),
                new ArrayOutput<>(ByteArrayCodec.INSTANCE),
                encoded));
    if (loop.inEventLoop() && queued.get() == 0) {
      dispatch(call);
    } else {
      queued.incrementAndGet();
      loop.execute(
          () -> {
            queued.decrementAndGet();
            dispatch(call);
          });
    }
    return call;
  }

  @Override
  public boolean isOpen() {
    return connection.isOpen();
  }

  @Override
  public void close() {
    // Lettuce warns of a second close, and shutting the client down is a first.
    if (!(connection instanceof RedisChannelHandler<?, ?> handler && handler.isClosed())) {
      var unused = connection.closeAsync();
    }
  }

  /**
   * Queues the call. While a nearby Redis is still busy with earlier calls, the calls of all its
   * shards are flushed in one write.
   */
  private void dispatch(AsyncCommand<byte[], byte[], List<Object>> call) {
    try {
      connection.dispatch(call);
    } catch (RuntimeException e) {
      call.completeExceptionally(e);
      return;
    }
    boolean first = lastUnflushed == null;
    lastUnflushed = call;
    if (lastFlushed.isDone() || roundTrip.isFar()) {
      flush();
    } else if (first) {
      var unused = lastFlushed.whenCompleteAsync((reply, failure) -> flushIfIdle(), loop);
    }
  }

  private void flushIfIdle() {
    if (lastFlushed.isDone()) {
      flush();
    }
  }

  private void flush() {
    CompletableFuture<?> last = lastUnflushed;
    if (last != null) {
      long sentMicros = MonotonicClock.nowMicros();
      var unused = last.thenRun(() -> roundTrip.add(sentMicros, MonotonicClock.nowMicros()));
      lastFlushed = last;
      lastUnflushed = null;
      connection.flushCommands();
    }
  }
}
