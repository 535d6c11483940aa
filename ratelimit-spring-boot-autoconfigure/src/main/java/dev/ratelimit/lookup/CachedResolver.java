package dev.ratelimit.lookup;

import org.jspecify.annotations.Nullable;

/** A resolver behind its cache. */
public interface CachedResolver {

  /** Makes the next request of a caller ask the resolver again. */
  void refresh(String callerId);

  void refreshAll();

  /** Returns the tier in the latest answer about a caller, if this node has one. */
  @Nullable String lastTierOf(String callerId);

  /** Forgets all answers. For tests. */
  void forget();
}
