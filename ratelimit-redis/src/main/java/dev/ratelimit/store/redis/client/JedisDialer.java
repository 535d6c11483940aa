package dev.ratelimit.store.redis.client;

import dev.ratelimit.store.redis.connection.Address;
import dev.ratelimit.store.redis.connection.Connection;
import dev.ratelimit.store.redis.connection.Dialer;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;

/** Connects with Jedis, outside of the application's pool, which may be exhausted. */
public final class JedisDialer implements Dialer {
  private final JedisClientConfig servers;
  private final JedisClientConfig sentinels;
  private final int callTimeoutMillis;
  private final Set<JedisPipe> pipes = ConcurrentHashMap.newKeySet();

  public JedisDialer(JedisClientConfig servers, JedisClientConfig sentinels, Duration callTimeout) {
    this.servers = servers;
    this.sentinels = sentinels;
    this.callTimeoutMillis = (int) callTimeout.toMillis();
  }

  @Override
  public Connection dial(Address address) {
    return connect(address, servers);
  }

  @Override
  public Connection dialSentinel(Address address) {
    return connect(address, sentinels);
  }

  @Override
  public long lagNanos() {
    return pipes.stream().mapToLong(JedisPipe::lagNanos).max().orElse(0);
  }

  private Connection connect(Address address, JedisClientConfig settings) {
    JedisPipe pipe =
        JedisPipe.start(
            new redis.clients.jedis.Connection(
                new HostAndPort(address.host(), address.port()),
                DefaultJedisClientConfig.builder()
                    .from(settings)
                    .timeoutMillis(callTimeoutMillis)
                    .build()));
    pipes.removeIf(other -> !other.isOpen());
    pipes.add(pipe);
    return pipe;
  }
}
