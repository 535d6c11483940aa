package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.List;
import org.springframework.data.redis.connection.RedisNode;

/**
 * Where a server listens.
 *
 * @param port 0 if the host is the path of a Unix socket
 */
record Address(String host, int port) {
  static List<Address> of(Collection<RedisNode> nodes) {
    return nodes.stream()
        .map(node -> new Address(requireNonNull(node.getHost()), requireNonNull(node.getPort())))
        .toList();
  }

  @Override
  public String toString() {
    return port == 0 ? host : host + ":" + port;
  }
}
