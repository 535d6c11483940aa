package dev.ratelimit.store.redis;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Takes a script call to the server that holds its keys. No call is run twice. */
public interface Router {
  /**
   * Does not block.
   *
   * @param call built anew for each server that is tried
   */
  CompletableFuture<byte[]> run(int shard, Supplier<Script.Call> call);

  default void close() {}
}
