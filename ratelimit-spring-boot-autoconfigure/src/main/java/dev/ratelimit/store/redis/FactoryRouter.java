package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.Daemons;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;

/** Leaves connecting and routing to a factory that is neither Lettuce's nor Jedis's. */
final class FactoryRouter implements Router {
  private final RedisConnectionFactory factory;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Daemons.named("ratelimit-redis-"));

  FactoryRouter(RedisConnectionFactory factory) {
    this.factory = factory;
  }

  @Override
  public CompletableFuture<byte[]> run(int shard, Supplier<Script.Call> call) {
    return CompletableFuture.supplyAsync(() -> runNow(call), thread);
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  private byte[] runNow(Supplier<Script.Call> call) {
    try (RedisConnection connection = factory.getConnection()) {
      RedisScriptingCommands scripts = connection.scriptingCommands();
      Script.Call run = call.get();
      byte[][] input = run.input();
      try {
        return requireNonNull(
            scripts.evalSha(run.script().sha1, ReturnType.VALUE, input.length - 1, input));
      } catch (RuntimeException e) {
        if (!RedisErrors.isNoScript(e)) {
          throw e;
        }
        return requireNonNull(
            scripts.eval(
                run.script().text.getBytes(UTF_8), ReturnType.VALUE, input.length - 1, input));
      }
    }
  }
}
