package dev.ratelimit.store.redis;

import org.springframework.data.redis.connection.RedisSentinelConfiguration;

/**
 * Opens connections with the application's credentials and TLS, but apart from its own. Finding the
 * master is left to a {@link Router}: the clients' own routing sends a call again after a lost
 * reply, which would charge it twice.
 */
interface Dialer {
  /** Connects to a server that holds data. Blocks. */
  Connection dial(Address address);

  /** Blocks. */
  Connection dialSentinel(Address address, RedisSentinelConfiguration sentinels);

  /** Returns for how long a thread that reads the replies has been held up. */
  long lagNanos();

  default void close() {}
}
