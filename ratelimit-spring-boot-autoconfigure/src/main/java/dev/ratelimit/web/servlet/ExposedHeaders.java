package dev.ratelimit.web.servlet;

import dev.ratelimit.web.RateLimitHeaders;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Lets scripts on other origins read our headers, beside those that the application exposes. */
final class ExposedHeaders extends HttpServletResponseWrapper {

  private static final String HEADER = HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS;
  private static final String OURS = String.join(", ", RateLimitHeaders.NAMES);

  /** Keeps them exposed when Spring's CORS processing later sets its own list. */
  ExposedHeaders(HttpServletResponse response) {
    super(response);
  }

  static void addTo(HttpServletResponse response) {
    if (!response.getHeaders(HEADER).contains(OURS)) {
      response.addHeader(HEADER, OURS);
    }
  }

  @Override
  public void setHeader(String name, @Nullable String value) {
    boolean exposed = HEADER.equalsIgnoreCase(name) && getHeaders(HEADER).contains(OURS);
    super.setHeader(name, value);
    if (exposed) {
      addTo(this);
    }
  }
}
