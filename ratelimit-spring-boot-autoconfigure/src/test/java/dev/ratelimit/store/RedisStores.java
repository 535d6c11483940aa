package dev.ratelimit.store;

import dev.ratelimit.store.redis.RedisOptions;
import dev.ratelimit.store.redis.RedisStore;
import dev.ratelimit.store.redis.Sharded;
import dev.ratelimit.store.springdata.FactoryWatcher;
import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Stores on a Redis, with a timeout that a crowded build machine does not reach. */
public final class RedisStores {

  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private RedisStores() {}

  /** Without a clock, the store decides by Redis's. */
  public static RedisStore on(RedisConnectionFactory factory, String prefix, MicroClock clock) {
    return new RedisStore(
        new FactoryWatcher(factory, TIMEOUT),
        new RedisOptions(prefix, Sharded.AUTO, false, TIMEOUT, clock));
  }
}
