package dev.ratelimit.store.redis;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Runs the script, one call at a time. It connects on a thread of its own, and after any error
 * connects afresh, which also finds a new master.
 */
final class ScriptRunner {

  private final ExecutorService executor;
  private final ScriptConnection.Source source;
  private volatile @Nullable ScriptConnection connection;
  private volatile boolean broken;

  ScriptRunner(RedisConnectionFactory factory, Duration timeout) {
    CustomizableThreadFactory threads = new CustomizableThreadFactory("ratelimit-redis-");
    threads.setDaemon(true);
    this.executor = Executors.newSingleThreadExecutor(threads);
    this.source =
        factory instanceof LettuceConnectionFactory lettuce
            ? new LettuceSource(lettuce, timeout)
            : () -> new BlockingConnection(factory.getConnection(), executor);
  }

  /** Never throws. The call is built once there is a connection, since it holds times. */
  CompletableFuture<byte[]> run(Supplier<byte[][]> call) {
    try {
      ScriptConnection current = connection;
      return current != null && !broken && current.isOpen()
          ? runOn(current, call.get())
          : CompletableFuture.supplyAsync(this::reconnect, executor)
              .thenCompose(fresh -> runOn(fresh, call.get()));
    } catch (RuntimeException e) {
      broken = true;
      return CompletableFuture.failedFuture(e);
    }
  }

  void close() {
    executor.shutdownNow();
    disconnect();
    source.close();
  }

  private CompletableFuture<byte[]> runOn(ScriptConnection current, byte[][] call) {
    return current
        .evalSha(call)
        .exceptionallyCompose(
            failure ->
                RedisErrors.isNoScript(failure)
                    ? current.eval(call)
                    : CompletableFuture.failedFuture(failure))
        .whenComplete((reply, failure) -> broken = failure != null);
  }

  private ScriptConnection reconnect() {
    disconnect();
    ScriptConnection fresh = source.connect();
    connection = fresh;
    return fresh;
  }

  private void disconnect() {
    ScriptConnection old = connection;
    connection = null;
    if (old != null) {
      old.close();
    }
  }
}
