package dev.ratelimit.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RejectionHandler;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.json.JsonWriter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/** An HTTP response, with its body in memory. */
public record Response(
    HttpStatus status, Map<String, String> headers, RejectionHandler.@Nullable Body body) {

  /** Returns a problem document that tells the caller what to change. */
  static Response problem(HttpStatus status, String detail) {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("title", status.getReasonPhrase());
    fields.put("status", status.value());
    fields.put("detail", detail);
    return new Response(
        status,
        Map.of(),
        new RejectionHandler.Body(
            MediaType.APPLICATION_PROBLEM_JSON_VALUE, JsonWriter.standard().writeToString(fields)));
  }

  Response withHeader(String name, String value) {
    Map<String, String> more = new LinkedHashMap<>(headers);
    more.put(name, value);
    return new Response(status, more, body);
  }

  Mono<Void> writeTo(ServerHttpResponse response) {
    byte[] bytes = body == null ? new byte[0] : body.text().getBytes(UTF_8);
    response.setStatusCode(status);
    headers.forEach(response.getHeaders()::set);
    response.getHeaders().setContentLength(bytes.length);
    if (body == null) {
      return response.setComplete();
    }
    response.getHeaders().set(HttpHeaders.CONTENT_TYPE, body.contentType());
    return response.writeWith(Mono.just(response.bufferFactory().wrap(bytes)));
  }
}
