package dev.ratelimit.server.http;

import java.net.SocketAddress;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerRequest;

/** Reads a request's connection from the server, where no forwarding header can have changed it. */
final class Connections {

  private Connections() {}

  static @Nullable SocketAddress peerOf(ServerHttpRequest request) {
    return ServerHttpRequestDecorator.<HttpServerRequest>getNativeRequest(request)
        .connectionRemoteAddress();
  }

  static ScheduledExecutorService eventLoopOf(ServerHttpRequest request) {
    return ServerHttpRequestDecorator.<Connection>getNativeRequest(request).channel().eventLoop();
  }
}
