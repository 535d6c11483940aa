package dev.ratelimit.store.redis.client;

import dev.ratelimit.store.redis.connection.Connection;
import dev.ratelimit.support.Daemons;
import io.lettuce.core.protocol.Command;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.IOUtils;

/**
 * Makes a blocking Jedis connection asynchronous. One thread writes and another reads, so that a
 * call can leave while others are in flight, and no caller is held by a full socket.
 */
public final class JedisPipe implements Connection {

  private static final ThreadFactory THREADS = Daemons.named("ratelimit-jedis-");
  private static final int MAX_WAITING = 10_000;

  @SuppressWarnings("ArrayRecordComponent") // Calls are equal only if they share their reply.
  private record Call(
      Protocol.Command command, byte[][] arguments, CompletableFuture<List<Object>> reply) {}

  private final redis.clients.jedis.Connection jedis;
  private final BlockingQueue<Call> unsent = new LinkedBlockingQueue<>(MAX_WAITING);
  private final BlockingQueue<Call> unanswered = new LinkedBlockingQueue<>(MAX_WAITING);
  private final Thread writer = THREADS.newThread(() -> serve(this::write));
  private final Thread reader = THREADS.newThread(() -> serve(this::read));
  private volatile boolean open = true;

  /** When the reader began to hand on the reply that it is still busy with, or 0. */
  private volatile long busySinceNanos;

  private interface Step {
    void run() throws InterruptedException;
  }

  private JedisPipe(redis.clients.jedis.Connection jedis) {
    this.jedis = jedis;
  }

  public static JedisPipe start(redis.clients.jedis.Connection jedis) {
    JedisPipe pipe = new JedisPipe(jedis);
    pipe.writer.start();
    pipe.reader.start();
    return pipe;
  }

  @Override
  public CompletableFuture<List<Object>> send(Command command, byte[]... arguments) {
    return send(Protocol.Command.valueOf(command.name()), arguments);
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public void close() {
    open = false;
  }

  public long lagNanos() {
    long since = busySinceNanos;
    return since == 0 ? 0 : System.nanoTime() - since;
  }

  private CompletableFuture<List<Object>> send(Protocol.Command command, byte[]... arguments) {
    Call call = new Call(command, arguments, new CompletableFuture<>());
    enqueue(call, unsent);
    return call.reply;
  }

  private boolean enqueue(Call call, BlockingQueue<Call> queue) {
    boolean taken = queue.offer(call) && (open || !queue.remove(call));
    if (!taken) {
      call.reply.completeExceptionally(
          new IOException("The connection is closed, or its queue is full"));
    }
    return taken;
  }

  private void write() throws InterruptedException {
    Call call = unsent.poll(1, TimeUnit.SECONDS);
    if (call == null) {
      // Jedis detects a closed connection only when it writes. Ping while idle, so that no request
      // has to find out.
      var unused = send(Protocol.Command.PING);
    }
    for (; call != null; call = unsent.poll()) {
      if (enqueue(call, unanswered)) {
        jedis.sendCommand(call.command, call.arguments);
      }
    }
    // Reading no replies is the public way to flush.
    jedis.getMany(0);
  }

  @SuppressWarnings("unchecked")
  private void read() throws InterruptedException {
    Call call = unanswered.poll(1, TimeUnit.SECONDS);
    if (call == null) {
      return;
    }
    try {
      Object reply = jedis.getUnflushedObject();
      busySinceNanos = System.nanoTime();
      call.reply.complete(
          reply instanceof List ? (List<Object>) reply : Collections.singletonList(reply));
    } catch (JedisDataException refusal) {
      call.reply.completeExceptionally(refusal);
    } catch (RuntimeException broken) {
      open = false;
      call.reply.completeExceptionally(broken);
    } finally {
      busySinceNanos = 0;
    }
  }

  private void serve(Step step) {
    Exception end = new IOException("The connection was closed");
    try {
      while (open) {
        step.run();
      }
    } catch (InterruptedException | RuntimeException e) {
      end = e;
    }
    open = false;
    List<Call> calls = new ArrayList<>();
    unanswered.drainTo(calls);
    unsent.drainTo(calls);
    for (Call call : calls) {
      call.reply.completeExceptionally(end);
    }
    // Only the writer closes it. If the reader did, Jedis would reconnect for the writer without
    // logging in.
    if (Thread.currentThread().equals(writer)) {
      IOUtils.closeQuietly(jedis);
    }
  }
}
