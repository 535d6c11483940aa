package dev.ratelimit.outbound;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Somebody else's API, on loopback. It gives the answers that a test has queued, and then 200. */
final class Provider implements AutoCloseable {

  /** When each request arrived, by {@link System#nanoTime}. */
  final List<Long> arrivals = new CopyOnWriteArrayList<>();

  /** The bodies of the requests that got a plain answer. */
  final List<String> bodies = new CopyOnWriteArrayList<>();

  private final Queue<HttpHandler> answers = new ConcurrentLinkedQueue<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  Provider() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange -> {
          arrivals.add(System.nanoTime());
          HttpHandler queued = answers.poll();
          try (exchange) {
            (queued != null ? queued : plain(200)).handle(exchange);
          }
        });
    server.start();
  }

  String url(String path) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + path;
  }

  /** Queues an answer. Its headers are names and values in turn. */
  void answer(int status, String... headers) {
    answer(plain(status, headers));
  }

  void answer(HttpHandler handler) {
    answers.add(handler);
  }

  void reset() {
    arrivals.clear();
    bodies.clear();
    answers.clear();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private HttpHandler plain(int status, String... headers) {
    return (HttpExchange exchange) -> {
      bodies.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
      for (int i = 0; i < headers.length; i += 2) {
        exchange.getResponseHeaders().add(headers[i], headers[i + 1]);
      }
      exchange.sendResponseHeaders(status, 2);
      exchange.getResponseBody().write("ok".getBytes(UTF_8));
    };
  }
}
