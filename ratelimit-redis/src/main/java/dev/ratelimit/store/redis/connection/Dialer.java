package dev.ratelimit.store.redis.connection;

/**
 * Opens connections with the application's credentials and TLS, but apart from its own. Finding the
 * master is left to a {@link Router}, so that no call is sent again after a lost reply, whichever
 * client is in use.
 */
public interface Dialer {
  /** Connects to a server that holds data. Blocks. */
  Connection dial(Address address);

  /** Connects to a sentinel. Blocks. */
  Connection dialSentinel(Address address);

  /** Returns for how long a thread that reads the replies has been held up. */
  long lagNanos();

  default void close() {}
}
