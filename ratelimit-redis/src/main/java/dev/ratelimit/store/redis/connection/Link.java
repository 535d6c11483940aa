package dev.ratelimit.store.redis.connection;

import dev.ratelimit.store.StoreException.Reason;
import dev.ratelimit.store.redis.connection.Connection.Command;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps a connection to one server, and opens it on another thread when it is needed. */
public final class Link {
  /**
   * The minimum time between connection attempts, so that all shards of an unreachable server share
   * one attempt.
   */
  private static final long REDIAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /**
   * The failures after which to reconnect. A new connection logs in again, and its host name may
   * resolve to another server.
   */
  private static final Set<Reason> NEEDS_NEW_CONNECTION =
      EnumSet.of(Reason.TIMEOUT, Reason.CONNECTION, Reason.READ_ONLY, Reason.DENIED);

  /** Says that there was no connection, so that nothing was sent. */
  public static final class Unreachable extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unreachable(Throwable cause) {
      super(null, cause, false, false);
    }
  }

  private final Supplier<Connection> dial;
  private final Executor dialing;
  private @Nullable CompletableFuture<Connection> current;
  private long dialedNanos;

  Link(Supplier<Connection> dial, Executor dialing) {
    this.dial = dial;
    this.dialing = dialing;
  }

  /**
   * Runs a script.
   *
   * @param call built once there is a connection, since it holds times
   * @param asking whether a Cluster sent the call here while its slot moves
   */
  CompletableFuture<byte[]> run(Supplier<Script.Call> call, boolean asking) {
    return connection()
        .thenCompose(
            connection -> {
              Script.Call run = call.get();
              return send(connection, asking, Command.EVALSHA, run.byDigest())
                  .exceptionallyCompose(
                      failure ->
                          RedisErrors.isNoScript(failure)
                              ? send(connection, asking, Command.EVAL, run.byText())
                              : CompletableFuture.failedFuture(failure))
                  .thenApply(
                      reply -> {
                        // A proxy that loses one of several calls in flight shifts every later
                        // reply.
                        if (!run.isAnsweredBy(reply)) {
                          discard(connection);
                          throw new IllegalStateException("the reply belongs to another call");
                        }
                        run.onAnswer().accept(connection);
                        return (byte[]) reply.get(0);
                      });
            });
  }

  CompletableFuture<List<Object>> send(Command command, byte[]... arguments) {
    return connection().thenCompose(connection -> send(connection, false, command, arguments));
  }

  synchronized void close() {
    if (current != null) {
      var unused = current.thenAccept(Connection::close);
      current = null;
    }
  }

  private CompletableFuture<List<Object>> send(
      Connection connection, boolean asking, Command command, byte[][] arguments) {
    CompletableFuture<List<Object>> reply;
    // ASKING holds for the next command alone.
    synchronized (this) {
      if (asking) {
        var unused = connection.send(Command.ASKING);
      }
      reply = connection.send(command, arguments);
    }
    return reply.whenComplete(
        (value, failure) -> {
          if (failure != null
              && NEEDS_NEW_CONNECTION.contains(RedisErrors.explain(failure).reason())) {
            discard(connection);
          }
        });
  }

  private synchronized CompletableFuture<Connection> connection() {
    if (current == null || isUnusable(current)) {
      close();
      dialedNanos = System.nanoTime();
      current =
          CompletableFuture.supplyAsync(dial, dialing)
              .exceptionallyCompose(
                  failure -> CompletableFuture.failedFuture(new Unreachable(failure)));
    }
    return current;
  }

  private boolean isUnusable(CompletableFuture<Connection> attempt) {
    return attempt.isDone()
        && (attempt.isCompletedExceptionally()
            ? System.nanoTime() - dialedNanos > REDIAL_NANOS
            : !attempt.join().isOpen());
  }

  private synchronized void discard(Connection failed) {
    if (current != null
        && current.isDone()
        && !current.isCompletedExceptionally()
        && current.join().equals(failed)) {
      close();
    }
  }
}
