package dev.ratelimit.benchmarks;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;

/** An API on loopback that refuses calls over its limit with a bare 429. */
final class MockProvider implements AutoCloseable {

  private static final long SECOND = 1_000_000_000;

  enum Kind {
    FIXED_WINDOW,
    SLIDING_WINDOW,
    TOKEN_BUCKET
  }

  record Totals(long accepted, long refused) {}

  final Kind kind;
  private final int perSecond;
  private final HttpServer server;
  private final Deque<Long> lastSecond = new ArrayDeque<>();
  private long fullAtNanos = System.nanoTime();
  private long accepted;
  private long refused;

  MockProvider(Kind kind, int perSecond) throws IOException {
    this.kind = kind;
    this.perSecond = perSecond;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
    server.createContext("/limited", exchange -> answer(exchange, admit() ? 204 : 429));
    server.createContext("/free", exchange -> answer(exchange, 204));
    server.start();
  }

  String url(String path) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + path;
  }

  /** Returns the totals since the last call, and makes the allowance whole. */
  synchronized Totals reset() {
    Totals totals = new Totals(accepted, refused);
    accepted = 0;
    refused = 0;
    lastSecond.clear();
    fullAtNanos = System.nanoTime();
    return totals;
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private synchronized boolean admit() {
    long now = System.nanoTime();
    long windowStart = kind == Kind.FIXED_WINDOW ? now - Math.floorMod(now, SECOND) : now - SECOND;
    lastSecond.removeIf(at -> at < windowStart);
    long fullAt = Math.max(fullAtNanos, now) + SECOND / perSecond;
    if (kind == Kind.TOKEN_BUCKET ? fullAt - now > SECOND : lastSecond.size() >= perSecond) {
      refused++;
      return false;
    }
    lastSecond.add(now);
    fullAtNanos = fullAt;
    accepted++;
    return true;
  }

  private static void answer(HttpExchange exchange, int status) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(status, -1);
    }
  }
}
