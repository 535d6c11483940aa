package dev.ratelimit.store.redis;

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
  public CompletableFuture<byte[]> run(int shard, Supplier<byte[][]> call) {
    return CompletableFuture.supplyAsync(() -> runNow(call), thread);
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  private byte[] runNow(Supplier<byte[][]> call) {
    try (RedisConnection connection = factory.getConnection()) {
      RedisScriptingCommands scripts = connection.scriptingCommands();
      byte[][] input = call.get();
      try {
        return requireNonNull(
            scripts.evalSha(Script.SHA1, ReturnType.VALUE, input.length - 1, input));
      } catch (RuntimeException e) {
        if (!RedisErrors.isNoScript(e)) {
          throw e;
        }
        return requireNonNull(
            scripts.eval(Script.SOURCE, ReturnType.VALUE, input.length - 1, input));
      }
    }
  }
}
