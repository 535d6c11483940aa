package dev.ratelimit.web.address;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Where a request came from, before any forwarding header has been applied.
 *
 * @param peer the address at the other end of the connection
 * @param forwarded every line of the {@link AddressHeader}, joined by commas
 */
public record Arrival(String peer, String forwarded) {

  public static Arrival over(@Nullable SocketAddress peer, Iterable<String> forwarded) {
    return new Arrival(addressOf(peer), String.join(",", forwarded));
  }

  public static String addressOf(@Nullable SocketAddress peer) {
    return peer instanceof InetSocketAddress socket && socket.getAddress() != null
        ? socket.getAddress().getHostAddress()
        : "";
  }
}
