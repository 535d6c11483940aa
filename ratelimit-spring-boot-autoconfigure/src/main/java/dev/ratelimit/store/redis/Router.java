package dev.ratelimit.store.redis;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Takes a script call to the server that holds its keys. No call is run twice. */
interface Router {
  /**
   * Does not block.
   *
   * @param call gives the script's keys and its argument, anew for each server that is tried
   */
  CompletableFuture<byte[]> run(int shard, Supplier<byte[][]> call);

  void close();
}
