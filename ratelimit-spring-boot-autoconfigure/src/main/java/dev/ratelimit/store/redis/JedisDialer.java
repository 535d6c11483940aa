package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;

/** Connects with Jedis, outside of the application's pool, which may be exhausted. */
final class JedisDialer implements Dialer {
  private final JedisClientConfig settings;
  private final int callTimeoutMillis;
  private final Set<JedisPipe> pipes = ConcurrentHashMap.newKeySet();

  JedisDialer(JedisConnectionFactory application, Duration callTimeout) {
    // No getter gives the settings as the application's customizers have left them.
    this.settings =
        (JedisClientConfig)
            requireNonNull(new DirectFieldAccessor(application).getPropertyValue("clientConfig"));
    this.callTimeoutMillis = (int) callTimeout.toMillis();
  }

  @Override
  public Connection dial(Address address) {
    return connect(address, DefaultJedisClientConfig.builder().from(settings));
  }

  @Override
  public Connection dialSentinel(Address address, RedisSentinelConfiguration sentinels) {
    return connect(
        address,
        DefaultJedisClientConfig.builder()
            .from(settings)
            .database(0)
            .credentials(
                new DefaultRedisCredentials(
                    sentinels.getSentinelUsername(),
                    sentinels.getSentinelPassword().toOptional().orElse(null))));
  }

  @Override
  public long lagNanos() {
    return pipes.stream().mapToLong(JedisPipe::lagNanos).max().orElse(0);
  }

  private Connection connect(Address address, DefaultJedisClientConfig.Builder own) {
    JedisPipe pipe =
        JedisPipe.start(
            new redis.clients.jedis.Connection(
                new HostAndPort(address.host(), address.port()),
                own.timeoutMillis(callTimeoutMillis).build()));
    pipes.removeIf(other -> !other.isOpen());
    pipes.add(pipe);
    return pipe;
  }
}
