package dev.ratelimit.store.springdata;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.store.redis.connection.Address;
import dev.ratelimit.store.redis.connection.Dialer;
import dev.ratelimit.store.redis.connection.Topology;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Reads what the application's connection factory says about its Redis. */
final class Factories {
  /**
   * The shortest timeout for connecting and for replies. A handshake in a cold JVM can take far
   * longer than a request may wait.
   */
  private static final Duration MIN_TIMEOUT = Duration.ofSeconds(2);

  private Factories() {}

  static Topology topologyOf(RedisConnectionFactory factory, Duration timeout) {
    Duration callTimeout = timeout.compareTo(MIN_TIMEOUT) > 0 ? timeout : MIN_TIMEOUT;
    if (factory instanceof LettuceConnectionFactory lettuce) {
      RedisConfiguration servers = servers(lettuce, lettuce.getStandaloneConfiguration());
      return topology(servers, LettuceSettings.dialer(lettuce, servers, callTimeout));
    } else if (factory instanceof JedisConnectionFactory jedis) {
      RedisConfiguration servers =
          servers(jedis, requireNonNull(jedis.getStandaloneConfiguration()));
      return topology(servers, JedisSettings.dialer(jedis, servers, callTimeout));
    }
    return Topology.routedBy(new FactoryRouter(factory));
  }

  /** The getters do not tell every topology apart, and some would answer with localhost. */
  private static RedisConfiguration servers(
      RedisConnectionFactory factory, RedisConfiguration standalone) {
    return new DirectFieldAccessor(factory).getPropertyValue("configuration")
            instanceof RedisConfiguration servers
        ? servers
        : standalone;
  }

  private static Topology topology(RedisConfiguration servers, Dialer dialer) {
    if (servers instanceof RedisSentinelConfiguration sentinels) {
      return Topology.sentinel(
          dialer,
          addresses(sentinels.getSentinels()),
          requireNonNull(requireNonNull(sentinels.getMaster()).getName()));
    } else if (servers instanceof RedisConfiguration.ClusterConfiguration cluster) {
      return Topology.cluster(dialer, addresses(cluster.getClusterNodes()));
    } else if (servers instanceof RedisConfiguration.StaticMasterReplicaConfiguration replicated) {
      return Topology.standalone(
          dialer, replicated.getNodes().stream().map(Factories::address).toList());
    }
    return Topology.standalone(dialer, List.of(address(servers)));
  }

  private static Address address(RedisConfiguration server) {
    if (server instanceof RedisConfiguration.WithDomainSocket socket) {
      return new Address(socket.getSocket(), 0);
    }
    RedisConfiguration.WithHostAndPort tcp = (RedisConfiguration.WithHostAndPort) server;
    return new Address(tcp.getHostName(), tcp.getPort());
  }

  private static List<Address> addresses(Collection<RedisNode> nodes) {
    return nodes.stream()
        .map(node -> new Address(requireNonNull(node.getHost()), requireNonNull(node.getPort())))
        .toList();
  }
}
