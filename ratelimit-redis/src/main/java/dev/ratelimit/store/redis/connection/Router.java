package dev.ratelimit.store.redis.connection;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes a script call to the server that holds its keys. No call is run twice. */
public interface Router {
  /**
   * Does not block.
   *
   * @param call built anew for each server that is tried
   */
  CompletableFuture<byte[]> run(int shard, Supplier<Script.Call> call);

  /** Returns the {@code maxmemory-policy} of a server that is known to evict keys, or null. */
  default @Nullable String evictionPolicy() {
    return null;
  }

  default void close() {}
}
