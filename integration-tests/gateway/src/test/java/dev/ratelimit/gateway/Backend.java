package dev.ratelimit.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A service behind the gateway, with rate-limit headers of its own. It echoes the body. */
final class Backend implements AutoCloseable {

  final Queue<String> paths = new ConcurrentLinkedQueue<>();
  private final HttpServer server;

  Backend(String name) {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            String path = exchange.getRequestURI().getRawPath();
            paths.add(path);
            byte[] body =
                (name + new String(exchange.getRequestBody().readAllBytes(), UTF_8))
                    .getBytes(UTF_8);
            exchange.getResponseHeaders().add("X-RateLimit-Limit", "777");
            exchange.getResponseHeaders().add("x-ratelimit-remaining", "776");
            exchange.getResponseHeaders().add("Access-Control-Expose-Headers", "X-Total");
            exchange.getResponseHeaders().add("Retry-After", "7");
            exchange.sendResponseHeaders(path.endsWith("/broken") ? 503 : 200, body.length);
            exchange.getResponseBody().write(body);
          }
        });
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
