package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Keeps counts. Thread-safe. */
@FunctionalInterface
public interface Store extends AutoCloseable {

  /**
   * Spends every check's cost if all of them fit, else none, in one atomic step. Does not block.
   *
   * @param checks no two of them on the same count
   * @return a verdict for each check, in order, or a {@link StoreException}. Cancelling it
   *     withdraws a request that has not been sent yet.
   */
  CompletableFuture<List<Verdict>> decide(List<Check> checks);

  @Override
  default void close() {}
}
