package dev.ratelimit.web.servlet;

import dev.ratelimit.web.Arrival;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.Collections;
import org.springframework.util.ClassUtils;

/** Finds the {@link Arrival} of a servlet request. */
public final class Arrivals {
  public static final String UNDERTOW_REQUEST = "io.undertow.servlet.spec.HttpServletRequestImpl";

  /** The request attribute that holds one, if the server goes on to rewrite the request. */
  static final String ATTRIBUTE = Arrival.class.getName();

  private static final boolean UNDERTOW =
      ClassUtils.isPresent(UNDERTOW_REQUEST, Arrivals.class.getClassLoader());

  private Arrivals() {}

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
    return onUndertow != null ? onUndertow : of(inner, Arrival.HEADER);
  }

  static Arrival of(HttpServletRequest request, String header) {
    return new Arrival(
        request.getRemoteAddr(),
        request.getHeader(header) == null
            ? ""
            : String.join(",", Collections.list(request.getHeaders(header))));
  }
}
