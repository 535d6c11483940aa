package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Stands in for a Redis that nothing connects to, which is fine while there is nothing to limit.
 */
public final class AbsentStore implements Store, Boards {

  @Override
  public CompletableFuture<List<Verdict>> decide(List<Check> checks) {
    return failure();
  }

  @Override
  public CompletableFuture<?> erase(List<Counter> counters, Subject subject) {
    return failure();
  }

  @Override
  public Boards boards() {
    return this;
  }

  @Override
  public CompletableFuture<Page> read(Board board, Page known) {
    return CompletableFuture.completedFuture(known);
  }

  @Override
  public CompletableFuture<Page> post(Board board, Note note) {
    return failure();
  }

  private static <T> CompletableFuture<T> failure() {
    return CompletableFuture.failedFuture(
        new StoreException(StoreException.Reason.CONNECTION, "no RedisConnectionFactory", null));
  }
}
