package dev.ratelimit.web.reactive;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.LinkedCaseInsensitiveMap;

/**
 * The connection that a request came on, before anything has believed its forwarding headers.
 *
 * @param forwardedFor every line of the header, joined by commas
 */
public record Origin(String peer, String forwardedFor, @Nullable Executor eventLoop) {

  private static final String HEADER = "X-Forwarded-For";

  /** Reads it from one server's own request, since the server may rewrite what Spring sees. */
  @FunctionalInterface
  public interface Reader {
    /** Returns null for another server's request. */
    @Nullable Origin read(Object nativeRequest);
  }

  static Origin of(ServerHttpRequest request, List<Reader> readers) {
    Object nativeRequest = nativeOf(request);
    for (Reader reader : readers) {
      Origin origin = reader.read(nativeRequest);
      if (origin != null) {
        return origin;
      }
    }
    Map<String, List<String>> headers = new LinkedCaseInsensitiveMap<>();
    request.getHeaders().forEach(headers::put);
    return of(request.getRemoteAddress(), name -> headers.getOrDefault(name, List.of()), null);
  }

  static Origin of(
      @Nullable SocketAddress peer,
      Function<String, List<String>> headers,
      @Nullable Executor eventLoop) {
    return new Origin(
        peer instanceof InetSocketAddress socket && socket.getAddress() != null
            ? socket.getAddress().getHostAddress()
            : "",
        String.join(",", headers.apply(HEADER)),
        eventLoop);
  }

  private static Object nativeOf(ServerHttpRequest request) {
    try {
      return ServerHttpRequestDecorator.getNativeRequest(request);
    } catch (IllegalStateException | IllegalArgumentException mock) {
      return request;
    }
  }
}
