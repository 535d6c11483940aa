package dev.ratelimit.web.reactive;

import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;
import reactor.netty.FutureMono;
import reactor.netty.http.server.HttpServerRequest;

/**
 * Reads the connection's own address. With forwarding on, Reactor Netty's usual remote address
 * comes from a header that the client can forge.
 */
public final class NettyOrigins implements Origin.Reader {

  @Override
  public @Nullable Origin read(Object nativeRequest, AddressHeader header) {
    return nativeRequest instanceof HttpServerRequest request
            && request instanceof Connection connection
        ? new Origin(
            Arrival.over(
                request.connectionRemoteAddress(), request.requestHeaders().getAll(header.name())),
            connection.channel().eventLoop(),
            () ->
                request.isWebsocket() ? FutureMono.from(connection.channel().closeFuture()) : null)
        : null;
  }
}
