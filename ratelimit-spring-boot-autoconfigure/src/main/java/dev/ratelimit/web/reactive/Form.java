package dev.ratelimit.web.reactive;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLEncoder;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The fields of a request's form. Its body is read only if a rule asks for one, and never by a
 * thread that waits for it: slow clients could hold them all.
 */
final class Form {

  /** Tells the filter to read the body, and to start again. */
  static final class Unread extends RuntimeException {
    private static final long serialVersionUID = 1;

    Unread() {
      super(null, null, false, false);
    }
  }

  private volatile boolean canBeRead;

  /** Runs a step that has charged nothing yet when it asks for a field, and so can be repeated. */
  <T> @Nullable T readingIfAsked(Supplier<@Nullable T> step) {
    canBeRead = true;
    try {
      return step.get();
    } finally {
      canBeRead = false;
    }
  }

  @Nullable String field(ServerWebExchange exchange, @Nullable String type, String name) {
    if (!StringUtils.startsWithIgnoreCase(type, MediaType.APPLICATION_FORM_URLENCODED_VALUE)) {
      return null;
    } else if (canBeRead) {
      throw new Unread();
    }
    // By now the filter has read it, or the binding of a controller method's arguments.
    return exchange
        .getFormData()
        .mapNotNull(fields -> fields.getFirst(name))
        .onErrorComplete()
        .toFuture()
        .getNow(null);
  }

  /** Reads the form, and returns an exchange whose body can still be read or forwarded. */
  static Mono<ServerWebExchange> read(ServerWebExchange exchange) {
    return exchange
        .getFormData()
        .onErrorMap(
            failure ->
                new ResponseStatusException(
                    HttpStatusCode.valueOf(failure instanceof DataBufferLimitException ? 413 : 400),
                    "The form cannot be read",
                    failure))
        .map(fields -> exchange.mutate().request(replaying(exchange, fields)).build());
  }

  private static ServerHttpRequest replaying(
      ServerWebExchange exchange, MultiValueMap<String, String> fields) {
    MediaType type = exchange.getRequest().getHeaders().getContentType();
    Charset charset = requireNonNullElse(type == null ? null : type.getCharset(), UTF_8);
    StringJoiner text = new StringJoiner("&");
    fields.forEach(
        (name, values) ->
            values.forEach(
                value ->
                    text.add(
                        URLEncoder.encode(name, charset)
                            + (value == null ? "" : "=" + URLEncoder.encode(value, charset)))));
    byte[] body = text.toString().getBytes(US_ASCII);
    HttpHeaders headers = new HttpHeaders();
    exchange
        .getRequest()
        .getHeaders()
        .forEach(
            (name, values) -> {
              if (!name.equalsIgnoreCase(HttpHeaders.TRANSFER_ENCODING)) {
                headers.put(name, new ArrayList<>(values));
              }
            });
    headers.setContentLength(body.length);
    return new ServerHttpRequestDecorator(exchange.getRequest()) {
      @Override
      public HttpHeaders getHeaders() {
        return headers;
      }

      @Override
      public Flux<DataBuffer> getBody() {
        return Mono.fromSupplier(() -> exchange.getResponse().bufferFactory().wrap(body)).flux();
      }
    };
  }
}
