package dev.ratelimit.web;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Where a request came from, before anything has believed its forwarding headers.
 *
 * @param peer the address at the other end of the connection
 * @param forwardedFor every line of the header, joined by commas
 */
public record Arrival(String peer, String forwardedFor) {
  public static final String HEADER = "X-Forwarded-For";

  public static Arrival over(@Nullable SocketAddress peer, Iterable<String> forwardedFor) {
    return new Arrival(
        peer instanceof InetSocketAddress socket && socket.getAddress() != null
            ? socket.getAddress().getHostAddress()
            : "",
        String.join(",", forwardedFor));
  }
}
