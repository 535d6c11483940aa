package dev.ratelimit.web.servlet;

import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Lets scripts on other origins read our headers, beside those that the application exposes. */
final class ExposedHeaders {
  private static final String HEADER = HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS;

  private final List<String> names;
  private final String ours;

  ExposedHeaders(List<String> names) {
    this.names = names;
    this.ours = String.join(", ", names);
  }

  boolean includes(String name) {
    return names.stream().anyMatch(name::equalsIgnoreCase);
  }

  void addTo(HttpServletResponse response) {
    if (!response.getHeaders(HEADER).contains(ours)) {
      response.addHeader(HEADER, ours);
    }
  }

  /**
   * Wraps a response so that our headers stay exposed when Spring's CORS processing sets its own
   * list, and are not duplicated when a gateway copies a backend's headers.
   *
   * @param setByUs whether the limiter has set a header of that name
   */
  HttpServletResponse keptIn(HttpServletResponse response, Predicate<String> setByUs) {
    return new HttpServletResponseWrapper(response) {
      @Override
      public void addHeader(String name, @Nullable String value) {
        if (!setByUs.test(name) || !containsHeader(name)) {
          super.addHeader(name, value);
        }
      }

      @Override
      public void setHeader(String name, @Nullable String value) {
        boolean exposed = HEADER.equalsIgnoreCase(name) && getHeaders(HEADER).contains(ours);
        super.setHeader(name, value);
        if (exposed) {
          addTo(this);
        }
      }
    };
  }
}
