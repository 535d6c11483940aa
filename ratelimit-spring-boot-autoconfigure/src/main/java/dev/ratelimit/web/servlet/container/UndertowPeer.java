package dev.ratelimit.web.servlet.container;

import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import io.undertow.server.HttpServerExchange;
import io.undertow.servlet.spec.HttpServletRequestImpl;
import io.undertow.util.HttpString;
import org.jspecify.annotations.Nullable;

/**
 * Finds a request's real peer on Undertow, which Boot 3 offers. Like Jetty, it would otherwise
 * report an address that the client can forge.
 */
public final class UndertowPeer {

  private UndertowPeer() {}

  /** Takes Undertow's servlet request or its exchange; returns null for another server's. */
  public static @Nullable Arrival of(Object request, AddressHeader header) {
    Object own =
        request instanceof HttpServletRequestImpl servlet ? servlet.getExchange() : request;
    return own instanceof HttpServerExchange exchange
        ? Arrival.over(
            exchange.getConnection().getPeerAddress(),
            exchange.getRequestHeaders().eachValue(HttpString.tryFromString(header.name())))
        : null;
  }
}
