package dev.ratelimit.server.http;

import dev.ratelimit.RejectionHandler;
import dev.ratelimit.server.access.AccessRule;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Mono;

/**
 * Serves the main port. It takes the place of WebFlux's dispatcher, so the port has no Actuator,
 * and the starter's filters do not limit the questions themselves.
 */
record Router(
    AccessRule access, Endpoint forwardAuth, Endpoint authRequest, Endpoint acquire, Answer openApi)
    implements HttpHandler {

  static final String FORWARD_AUTH = "/forward-auth";

  private static final Answer UP =
      new Answer(
          HttpStatus.OK,
          Map.of(),
          new RejectionHandler.Body(MediaType.APPLICATION_JSON_VALUE, "{\"status\":\"UP\"}"));
  private static final Answer NOT_FOUND =
      Answer.problem(HttpStatus.NOT_FOUND, "Use /forward-auth, /auth-request or /v1/acquire.");

  @Override
  public Mono<Void> handle(ServerHttpRequest request, ServerHttpResponse response) {
    return route(request).flatMap(answer -> answer.writeTo(response));
  }

  private Mono<Answer> route(ServerHttpRequest request) {
    String path = request.getPath().value();
    if (path.equals("/health")) {
      return Mono.just(UP);
    }
    AccessRule.Denial denial =
        access.check(
            Connections.peerOf(request), request.getHeaders().getFirst(AccessRule.TOKEN_HEADER));
    if (denial != null) {
      return Mono.just(
          Answer.problem(
              denial == AccessRule.Denial.WRONG_TOKEN
                  ? HttpStatus.UNAUTHORIZED
                  : HttpStatus.FORBIDDEN,
              denial.message()));
    }
    return switch (path) {
      case FORWARD_AUTH -> forwardAuth.answer(request);
      case "/auth-request" -> authRequest.answer(request);
      case "/v1/acquire" -> acquire.answer(request);
      case "/v1/openapi.yaml" -> Mono.just(openApi);
      default ->
          path.startsWith(FORWARD_AUTH + "/") ? forwardAuth.answer(request) : Mono.just(NOT_FOUND);
    };
  }
}
