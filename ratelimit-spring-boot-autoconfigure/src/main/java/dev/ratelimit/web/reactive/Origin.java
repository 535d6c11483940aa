package dev.ratelimit.web.reactive;

import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.LinkedCaseInsensitiveMap;
import reactor.core.publisher.Mono;

/** The connection that a request came on. */
public record Origin(Arrival arrival, @Nullable Executor eventLoop, Upgrade upgrade) {

  /** Tells whether the connection has become a WebSocket. */
  @FunctionalInterface
  public interface Upgrade {
    /** Returns what completes when the socket closes, or null if it is none. */
    @Nullable Mono<Void> untilClosed();
  }

  /** Creates an origin for a server that has no event loops and does not report upgrades. */
  public Origin(Arrival arrival) {
    this(arrival, null, () -> null);
  }

  /**
   * Reads the origin from a server's native request, since the server may rewrite the address that
   * Spring sees.
   */
  @FunctionalInterface
  public interface Reader {
    /** Returns null for another server's request. */
    @Nullable Origin read(Object nativeRequest, AddressHeader header);
  }

  static Origin of(ServerHttpRequest request, AddressHeader header, List<Reader> readers) {
    Object nativeRequest = nativeOf(request);
    for (Reader reader : readers) {
      Origin origin = reader.read(nativeRequest, header);
      if (origin != null) {
        return origin;
      }
    }
    // The getters of HttpHeaders have other signatures in Spring 6 than in 7.
    Map<String, List<String>> headers = new LinkedCaseInsensitiveMap<>();
    request.getHeaders().forEach(headers::put);
    List<String> forwardedFor = headers.getOrDefault(header.name(), List.of());
    return new Origin(Arrival.over(request.getRemoteAddress(), forwardedFor));
  }

  private static Object nativeOf(ServerHttpRequest request) {
    try {
      return ServerHttpRequestDecorator.getNativeRequest(request);
    } catch (IllegalStateException | IllegalArgumentException mock) {
      return request;
    }
  }
}
