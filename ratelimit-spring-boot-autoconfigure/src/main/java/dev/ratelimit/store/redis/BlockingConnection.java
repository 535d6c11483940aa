package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.ReturnType;

/** Runs the script through any Spring Data Redis client, such as Jedis, on a helper thread. */
record BlockingConnection(RedisConnection connection, Executor executor)
    implements ScriptConnection {

  @Override
  public CompletableFuture<byte[]> evalSha(byte[][] call) {
    return CompletableFuture.supplyAsync(
        () ->
            connection
                .scriptingCommands()
                .evalSha(Script.SHA1, ReturnType.VALUE, call.length - 1, call),
        executor);
  }

  @Override
  public CompletableFuture<byte[]> eval(byte[][] call) {
    byte[] source = Script.SOURCE.getBytes(UTF_8);
    return CompletableFuture.supplyAsync(
        () -> connection.scriptingCommands().eval(source, ReturnType.VALUE, call.length - 1, call),
        executor);
  }

  @Override
  public boolean isOpen() {
    return !connection.isClosed();
  }

  @Override
  public void close() {
    connection.close();
  }
}
