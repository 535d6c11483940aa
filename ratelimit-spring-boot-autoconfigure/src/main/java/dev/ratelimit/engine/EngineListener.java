package dev.ratelimit.engine;

import dev.ratelimit.store.StoreException;

/** Hears of each decision and store call, on the request's thread; so it must be quick. */
public interface EngineListener {

  default void decided(Allowance allowance, boolean allowed, Source source) {}

  default void storeAnswered(long nanos) {}

  default void storeFailed(StoreException.Reason reason) {}
}
