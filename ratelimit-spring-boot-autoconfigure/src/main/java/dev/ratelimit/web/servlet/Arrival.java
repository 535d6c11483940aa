package dev.ratelimit.web.servlet;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Collections;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Where a request came from, before anything has believed its forwarding headers.
 *
 * @param forwardedFor every line of the header, joined by commas
 */
public record Arrival(String peer, String forwardedFor) {
  static final String HEADER = "X-Forwarded-For";

  /** The request attribute that holds one, if the server goes on to rewrite the request. */
  static final String ATTRIBUTE = Arrival.class.getName();

  private static final boolean UNDERTOW =
      ClassUtils.isPresent(
          "io.undertow.servlet.spec.HttpServletRequestImpl", Arrival.class.getClassLoader());

  public static Arrival of(HttpServletRequest request) {
    if (request.getAttribute(ATTRIBUTE) instanceof Arrival noted) {
      return noted;
    }
    // Spring's ForwardedHeaderFilter reports an address that the client can choose.
    HttpServletRequest inner = request;
    while (inner instanceof HttpServletRequestWrapper wrapper) {
      inner = (HttpServletRequest) wrapper.getRequest();
    }
    Arrival onUndertow = UNDERTOW ? UndertowPeer.of(inner) : null;
    return onUndertow != null ? onUndertow : of(inner, HEADER);
  }

  static Arrival over(@Nullable SocketAddress peer, Iterable<String> forwardedFor) {
    return new Arrival(
        peer instanceof InetSocketAddress socket && socket.getAddress() != null
            ? socket.getAddress().getHostAddress()
            : "",
        String.join(",", forwardedFor));
  }

  static Arrival of(HttpServletRequest request, String header) {
    return new Arrival(
        request.getRemoteAddr(),
        request.getHeader(header) == null
            ? ""
            : String.join(",", Collections.list(request.getHeaders(header))));
  }
}
