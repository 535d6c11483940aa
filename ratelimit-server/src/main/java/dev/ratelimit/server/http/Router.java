package dev.ratelimit.server.http;

import dev.ratelimit.RejectionHandler;
import dev.ratelimit.lookup.RareWarning;
import dev.ratelimit.server.access.AccessRule;
import dev.ratelimit.web.address.Arrival;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/**
 * Serves the main port. It takes the place of WebFlux's dispatcher, so the port has no Actuator,
 * and the starter's filters do not limit the calls to the server itself.
 */
record Router(
    AccessRule access,
    RareWarning warning,
    Endpoint forwardAuth,
    Endpoint authRequest,
    Endpoint acquire,
    Response openApi)
    implements HttpHandler {

  static final String FORWARD_AUTH = "/forward-auth";

  private static final Log log = LogFactory.getLog(Router.class);

  private static final Response UP =
      new Response(
          HttpStatus.OK,
          Map.of(),
          new RejectionHandler.Body(MediaType.APPLICATION_JSON_VALUE, "{\"status\":\"UP\"}"));
  private static final Response NOT_FOUND =
      Response.problem(HttpStatus.NOT_FOUND, "Use /forward-auth, /auth-request or /v1/acquire.");

  @Override
  public Mono<Void> handle(ServerHttpRequest request, ServerHttpResponse response) {
    HttpHeaders headers = request.getHeaders();
    if (headers.containsHeader("Sec-WebSocket-Key1")
        && headers.containsHeader("Sec-WebSocket-Key2")) {
      // Netty takes this for an old WebSocket handshake, and reads 8 bytes of the next request as
      // its body.
      response.getHeaders().set(HttpHeaders.CONNECTION, "close");
    }
    return route(request).flatMap(result -> result.writeTo(response));
  }

  private Mono<Response> route(ServerHttpRequest request) {
    String path = request.getPath().value();
    if (path.equals("/health")) {
      return Mono.just(UP);
    }
    AccessRule.Denial denial =
        access.check(
            Connections.peerOf(request), request.getHeaders().getFirst(AccessRule.TOKEN_HEADER));
    if (denial != null) {
      if (warning.claim()) {
        log.warn(
            "An HTTP request from %s was denied. If the sender is your proxy, all requests through it will fail. %s"
                .formatted(Arrival.addressOf(Connections.peerOf(request)), denial.message()));
      }
      return Mono.just(
          Response.problem(
              denial == AccessRule.Denial.WRONG_TOKEN
                  ? HttpStatus.UNAUTHORIZED
                  : HttpStatus.FORBIDDEN,
              denial.message()));
    }
    return switch (path) {
      case FORWARD_AUTH -> forwardAuth.respondTo(request);
      case "/auth-request" -> authRequest.respondTo(request);
      case "/v1/acquire" -> acquire.respondTo(request);
      case "/v1/openapi.yaml" -> Mono.just(openApi);
      default ->
          path.startsWith(FORWARD_AUTH + "/")
              ? forwardAuth.respondTo(request)
              : Mono.just(NOT_FOUND);
    };
  }
}
