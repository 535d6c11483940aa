package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Store;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The configured store, and the one that counts while it fails. Without Redis, they are the same.
 */
public record Stores(Store primary, Store fallback) {

  /** Returns the store that holds what was decided there. */
  public Store of(DecisionSource source) {
    return source == DecisionSource.FALLBACK ? fallback : primary;
  }

  /**
   * Sends checks whose results nobody needs. The future tells whether they arrived, and never
   * fails.
   */
  public CompletableFuture<Boolean> send(List<Check> checks, DecisionSource source) {
    return checks.isEmpty()
        ? CompletableFuture.completedFuture(true)
        : of(source).decide(checks).handle((results, failure) -> failure == null);
  }
}
