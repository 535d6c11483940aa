package dev.ratelimit.store.redis;

import dev.ratelimit.store.Daemons;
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

/**
 * Makes a blocking Jedis connection asynchronous: a thread sends whatever waits, as one pipeline.
 */
final class JedisPipe implements Connection {
  private static final ThreadFactory THREADS = Daemons.named("ratelimit-jedis-");
  private static final int MAX_WAITING = 10_000;

  @SuppressWarnings("ArrayRecordComponent") // Calls are equal only if they share their reply.
  private record Call(Command command, byte[][] arguments, CompletableFuture<List<Object>> reply) {}

  private final redis.clients.jedis.Connection jedis;
  private final BlockingQueue<Call> waiting = new LinkedBlockingQueue<>(MAX_WAITING);
  private volatile boolean open = true;

  private JedisPipe(redis.clients.jedis.Connection jedis) {
    this.jedis = jedis;
  }

  static Connection start(redis.clients.jedis.Connection jedis) {
    JedisPipe pipe = new JedisPipe(jedis);
    THREADS.newThread(pipe::serve).start();
    return pipe;
  }

  @Override
  public CompletableFuture<List<Object>> send(Command command, byte[]... arguments) {
    Call call = new Call(command, arguments, new CompletableFuture<>());
    if (!waiting.offer(call) || (!open && waiting.remove(call))) {
      call.reply.completeExceptionally(new IOException("The connection takes no more commands"));
    }
    return call.reply;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public void close() {
    open = false;
  }

  private void serve() {
    List<Call> calls = new ArrayList<>();
    Exception end = new IOException("The connection was closed");
    try {
      while (open) {
        Call first = waiting.poll(1, TimeUnit.SECONDS);
        if (first == null) {
          // Jedis learns only by writing that the server has left. A request should not be the one.
          jedis.sendCommand(Protocol.Command.PING);
          jedis.getMany(1);
        } else {
          calls.add(first);
          waiting.drainTo(calls);
          exchange(calls);
          calls.clear();
        }
      }
    } catch (InterruptedException | RuntimeException e) {
      end = e;
    }
    open = false;
    waiting.drainTo(calls);
    for (Call call : calls) {
      call.reply.completeExceptionally(end);
    }
    redis.clients.jedis.util.IOUtils.closeQuietly(jedis);
  }

  @SuppressWarnings("unchecked")
  private void exchange(List<Call> calls) {
    calls.forEach(
        call -> jedis.sendCommand(Protocol.Command.valueOf(call.command.name()), call.arguments));
    List<Object> replies = jedis.getMany(calls.size());
    for (int i = 0; i < calls.size(); i++) {
      Object reply = replies.get(i);
      if (reply instanceof RuntimeException error) {
        calls.get(i).reply.completeExceptionally(error);
      } else {
        calls
            .get(i)
            .reply
            .complete(
                reply instanceof List ? (List<Object>) reply : Collections.singletonList(reply));
      }
    }
  }
}
