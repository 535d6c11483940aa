package dev.ratelimit.web.reactive.form;

import org.springframework.core.ResolvableType;
import org.springframework.core.codec.StringDecoder;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.http.codec.multipart.FormFieldPart;
import org.springframework.http.codec.multipart.Part;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.MultiValueMap;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** The kind of form in a request's body, for rules that count by a parameter. */
public enum Form {
  NONE,
  URL_ENCODED,
  MULTIPART,
  /** The exchange finds no parts in it, but a handler that streams them does. */
  WILDCARD_MULTIPART,
  /** A form that {@link Forms} has not buffered: it is too large, or no rule was going to ask. */
  UNREAD;

  static Form of(ServerHttpRequest request) {
    MediaType type;
    try {
      type = request.getHeaders().getContentType();
    } catch (InvalidMediaTypeException invalid) {
      return NONE;
    }
    if (MediaType.APPLICATION_FORM_URLENCODED.isCompatibleWith(type)) {
      return URL_ENCODED;
    }
    if (type == null || !type.getType().equals("multipart")) {
      return NONE;
    }
    return type.isConcrete() ? MULTIPART : WILDCARD_MULTIPART;
  }

  /**
   * Returns a field as the application will see it, or a client error. It never waits for the body
   * to arrive.
   */
  public Mono<String> field(ServerWebExchange exchange, String name) {
    return switch (this) {
      case NONE -> Mono.empty();
      case URL_ENCODED -> first(exchange.getFormData(), name);
      case MULTIPART -> first(exchange.getMultipartData(), name).flatMap(Form::text);
      case WILDCARD_MULTIPART ->
          Mono.error(
              new ResponseStatusException(
                  HttpStatus.BAD_REQUEST, "The form's content type is a wildcard"));
      case UNREAD ->
          Mono.error(
              new ResponseStatusException(
                  HttpStatusCode.valueOf(413), "The form is too large to look for '" + name + "'"));
    };
  }

  private static <T> Mono<T> first(Mono<MultiValueMap<String, T>> fields, String name) {
    return fields
        .onErrorMap(
            failure ->
                new ResponseStatusException(
                    HttpStatus.BAD_REQUEST, "The form cannot be read", failure))
        .mapNotNull(all -> all.getFirst(name));
  }

  /** Reads file parts too, since a handler can bind one to a string. */
  private static Mono<String> text(Part part) {
    return part instanceof FormFieldPart field
        ? Mono.just(field.value())
        : StringDecoder.allMimeTypes()
            .decodeToMono(
                part.content(),
                ResolvableType.forClass(String.class),
                part.headers().getContentType(),
                null);
  }
}
