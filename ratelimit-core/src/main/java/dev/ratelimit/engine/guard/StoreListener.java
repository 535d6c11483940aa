package dev.ratelimit.engine.guard;

import dev.ratelimit.store.StoreException;

/** Hears of calls to Redis. It may run on Redis's I/O thread, so it only counts. */
public interface StoreListener {

  default void storeAnswered(long nanos) {}

  default void storeFailed(StoreException.Reason reason) {}
}
