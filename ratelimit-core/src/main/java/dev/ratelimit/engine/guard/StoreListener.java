package dev.ratelimit.engine.guard;

import dev.ratelimit.store.StoreException;

/** Is notified of calls to Redis. It may run on Redis's I/O thread, so it must not block. */
public interface StoreListener {

  default void storeAnswered(long nanos) {}

  default void storeFailed(StoreException.Reason reason) {}
}
