package dev.ratelimit.web.reactive;

import dev.ratelimit.web.response.Refusals;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;

/**
 * Keeps our headers until the response is committed. So the limiter's threads never touch the
 * response, and what a gateway copies from a backend neither doubles nor replaces them.
 */
final class ResponseHeaders {

  private final ServerHttpResponse response;
  private final List<String> names;
  private final boolean crossOrigin;
  private final Map<String, String> pending = new LinkedHashMap<>();
  private boolean refused;

  ResponseHeaders(ServerHttpRequest request, ServerHttpResponse response, List<String> names) {
    this.response = response;
    this.names = names;
    this.crossOrigin = request.getHeaders().getOrigin() != null;
  }

  synchronized void set(String name, String value) {
    if (!refused) {
      pending.put(name, value);
    }
  }

  /**
   * Replaces the handler's headers with the refusal's. They are set immediately, so that exception
   * handlers see them.
   */
  synchronized void refuse(Runnable setHeaders) {
    HttpHeaders before = new HttpHeaders();
    response.getHeaders().forEach((name, values) -> before.put(name, new ArrayList<>(values)));
    response.getHeaders().clear();
    before.forEach(
        (name, values) -> {
          if (Refusals.keepsHeader(name)) {
            response.getHeaders().addAll(name, values);
          }
        });
    pending.clear();
    refused = false;
    setHeaders.run();
    pending.forEach(response.getHeaders()::set);
    pending.clear();
    refused = true;
  }

  synchronized void commit() {
    HttpHeaders headers = response.getHeaders();
    if (refused) {
      // An exception handler that adds Retry-After itself replaces ours.
      headers.forEach(
          (name, values) -> {
            if (values.size() > 1 && names.stream().anyMatch(name::equalsIgnoreCase)) {
              pending.put(name, values.get(values.size() - 1));
            }
          });
    }
    pending.forEach(headers::set);
    if (crossOrigin && (refused || !pending.isEmpty())) {
      headers.add(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, String.join(", ", names));
    }
  }
}
