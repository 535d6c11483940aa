package dev.ratelimit.engine;

import dev.ratelimit.store.StoreException;

/** Hears of each decision and store call, on the request's thread; so it must be quick. */
public interface EngineListener {

  /** Returns what to run for each decision of this kind. It is asked once and kept. */
  default Runnable meter(Allowance allowance, boolean allowed, Source source) {
    return () -> {};
  }

  default void storeAnswered(long nanos) {}

  default void storeFailed(StoreException.Reason reason) {}

  /** A request or a reactive call found the queue for the limiter's threads full. */
  default void overloaded() {}
}
