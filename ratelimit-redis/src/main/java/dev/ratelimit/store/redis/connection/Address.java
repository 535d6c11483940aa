package dev.ratelimit.store.redis.connection;

/**
 * Where a server listens.
 *
 * @param port 0 if the host is the path of a Unix socket
 */
public record Address(String host, int port) {

  @Override
  public String toString() {
    return port == 0 ? host : host + ":" + port;
  }
}
