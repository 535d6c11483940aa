package dev.ratelimit.store.springdata;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.Store;
import dev.ratelimit.store.redis.connection.RedisErrors;
import dev.ratelimit.store.redis.connection.Router;
import dev.ratelimit.store.redis.connection.Script;
import dev.ratelimit.support.Daemons;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;

/** Leaves connecting and routing to a factory that is neither Lettuce's nor Jedis's. */
final class FactoryRouter implements Router {
  private static final int MAX_QUEUED = 1_000;
  private static final ThreadFactory THREADS = Daemons.named("ratelimit-redis-");

  private final RedisConnectionFactory factory;

  /** One thread for each shard in use keeps its calls in order, and apart from a slow shard's. */
  private final List<ExecutorService> threads =
      Stream.generate(FactoryRouter::newThread).limit(Store.MAX_SHARDS).toList();

  FactoryRouter(RedisConnectionFactory factory) {
    this.factory = factory;
  }

  @Override
  public CompletableFuture<byte[]> run(int shard, Supplier<Script.Call> call) {
    return CompletableFuture.supplyAsync(() -> runNow(call), threads.get(shard));
  }

  @Override
  public void close() {
    threads.forEach(ExecutorService::shutdownNow);
  }

  private static ExecutorService newThread() {
    return new ThreadPoolExecutor(
        1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(MAX_QUEUED), THREADS);
  }

  private byte[] runNow(Supplier<Script.Call> call) {
    try (RedisConnection connection = factory.getConnection()) {
      RedisScriptingCommands scripts = connection.scriptingCommands();
      Script.Call run = call.get();
      byte[][] input = run.input();
      try {
        return requireNonNull(
            scripts.evalSha(run.script().sha1(), ReturnType.VALUE, input.length - 1, input));
      } catch (RuntimeException e) {
        if (!RedisErrors.isNoScript(e)) {
          throw e;
        }
        return requireNonNull(
            scripts.eval(
                run.script().text().getBytes(UTF_8), ReturnType.VALUE, input.length - 1, input));
      }
    }
  }
}
