package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * What the application's connection factory says about its Redis.
 *
 * @param layout null if the settings do not tell: one address can stand for many servers
 */
record Topology(Router router, @Nullable KeyLayout layout, LongSupplier lagNanos) {
  /**
   * For connecting and for replies. A handshake in a cold JVM can take far longer than a request
   * may wait.
   */
  private static final Duration MIN_TIMEOUT = Duration.ofSeconds(2);

  static Topology of(RedisConnectionFactory factory, Duration timeout) {
    Duration callTimeout = timeout.compareTo(MIN_TIMEOUT) > 0 ? timeout : MIN_TIMEOUT;
    if (factory instanceof LettuceConnectionFactory lettuce) {
      RedisConfiguration servers = servers(lettuce, lettuce.getStandaloneConfiguration());
      return of(servers, new LettuceDialer(lettuce, servers, callTimeout));
    } else if (factory instanceof JedisConnectionFactory jedis) {
      return of(
          servers(jedis, requireNonNull(jedis.getStandaloneConfiguration())),
          new JedisDialer(jedis, callTimeout));
    }
    return new Topology(new FactoryRouter(factory), null, () -> 0);
  }

  /** The getters do not tell every topology apart, and some would answer with localhost. */
  private static RedisConfiguration servers(
      RedisConnectionFactory factory, RedisConfiguration standalone) {
    return new DirectFieldAccessor(factory).getPropertyValue("configuration")
            instanceof RedisConfiguration servers
        ? servers
        : standalone;
  }

  private static Topology of(RedisConfiguration servers, Dialer dialer) {
    Links links = new Links(dialer);
    if (servers instanceof RedisSentinelConfiguration sentinels) {
      return new Topology(
          new SentinelRouter(links, sentinels), KeyLayout.UNTAGGED, dialer::lagNanos);
    }
    boolean cluster = servers instanceof RedisConfiguration.ClusterConfiguration;
    return new Topology(
        new SeededRouter(links, seeds(servers)),
        cluster ? KeyLayout.TAGGED : null,
        dialer::lagNanos);
  }

  private static List<Address> seeds(RedisConfiguration servers) {
    if (servers instanceof RedisConfiguration.ClusterConfiguration cluster) {
      return Address.of(cluster.getClusterNodes());
    } else if (servers instanceof RedisConfiguration.StaticMasterReplicaConfiguration replicated) {
      return replicated.getNodes().stream().flatMap(node -> seeds(node).stream()).toList();
    } else if (servers instanceof RedisConfiguration.WithDomainSocket socket) {
      return List.of(new Address(socket.getSocket(), 0));
    }
    RedisConfiguration.WithHostAndPort server = (RedisConfiguration.WithHostAndPort) servers;
    return List.of(new Address(server.getHostName(), server.getPort()));
  }
}
