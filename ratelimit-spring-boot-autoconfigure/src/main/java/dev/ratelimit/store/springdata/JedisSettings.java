package dev.ratelimit.store.springdata;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.redis.client.JedisDialer;
import dev.ratelimit.store.redis.connection.Dialer;
import java.time.Duration;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.JedisClientConfig;

/** Copies the settings of the application's Jedis factory. Loaded only where Jedis is in use. */
final class JedisSettings {
  private JedisSettings() {}

  static Dialer dialer(
      JedisConnectionFactory factory, RedisConfiguration servers, Duration callTimeout) {
    // No getter gives the settings as the application's customizers have left them.
    JedisClientConfig settings =
        (JedisClientConfig)
            requireNonNull(new DirectFieldAccessor(factory).getPropertyValue("clientConfig"));
    return new JedisDialer(
        settings,
        servers instanceof RedisSentinelConfiguration sentinels
            ? forSentinels(settings, sentinels)
            : settings,
        callTimeout);
  }

  private static JedisClientConfig forSentinels(
      JedisClientConfig settings, RedisSentinelConfiguration sentinels) {
    return DefaultJedisClientConfig.builder()
        .from(settings)
        .database(0)
        .credentials(
            new DefaultRedisCredentials(
                sentinels.getSentinelUsername(),
                sentinels.getSentinelPassword().toOptional().orElse(null)))
        .build();
  }
}
