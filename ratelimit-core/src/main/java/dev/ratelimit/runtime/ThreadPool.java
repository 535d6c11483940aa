package dev.ratelimit.runtime;

/** A pool that can add a thread for each one that waits, so that other requests lose none. */
@FunctionalInterface
public interface ThreadPool {

  /** Is told +1 before the current thread waits, and -1 after. */
  void waiting(int change);
}
