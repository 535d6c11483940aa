package dev.ratelimit.runtime;

/**
 * A request thread pool that can grow while its threads wait for a limit, so that other requests
 * are not starved.
 */
@FunctionalInterface
public interface ThreadPool {

  /** Is called with +1 before the current thread waits, and with -1 afterwards. */
  void waiting(int change);
}
