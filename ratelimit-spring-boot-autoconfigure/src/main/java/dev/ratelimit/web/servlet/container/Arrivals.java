package dev.ratelimit.web.servlet.container;

import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.Collections;
import org.springframework.util.ClassUtils;

/** Finds the {@link Arrival} of a servlet request. */
public final class Arrivals {

  public static final String UNDERTOW_REQUEST = "io.undertow.servlet.spec.HttpServletRequestImpl";

  /** The request attribute with the peer's address, if the server goes on to rewrite it. */
  static final String PEER = Arrivals.class.getName() + ".peer";

  /** The request attribute with a {@link RewrittenHeader}. */
  static final String HEADER = Arrivals.class.getName() + ".header";

  private static final boolean UNDERTOW =
      ClassUtils.isPresent(UNDERTOW_REQUEST, Arrivals.class.getClassLoader());

  /** A header as it was before the server rewrote it. */
  record RewrittenHeader(String name, String lines) {}

  private Arrivals() {}

  public static Arrival of(HttpServletRequest request, AddressHeader header) {
    // Spring's ForwardedHeaderFilter hides the header, and reports an address that a client can
    // choose.
    HttpServletRequest inner = request;
    while (inner instanceof HttpServletRequestWrapper wrapper) {
      inner = (HttpServletRequest) wrapper.getRequest();
    }
    Arrival onUndertow = UNDERTOW ? UndertowPeer.of(inner, header) : null;
    if (onUndertow != null) {
      return onUndertow;
    }
    return new Arrival(
        inner.getAttribute(PEER) instanceof String peer ? peer : inner.getRemoteAddr(),
        inner.getAttribute(HEADER) instanceof RewrittenHeader original
                && original.name.equalsIgnoreCase(header.name())
            ? original.lines
            : lines(inner, header.name()));
  }

  static String lines(HttpServletRequest request, String header) {
    return request.getHeader(header) == null
        ? ""
        : String.join(",", Collections.list(request.getHeaders(header)));
  }
}
