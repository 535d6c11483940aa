package dev.ratelimit.server.http;

import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.publisher.Mono;

/** For nginx, which takes only 401 and 403 as refusals. The real status goes in a header. */
record AuthRequestEndpoint(Endpoint forwardAuth) implements Endpoint {

  @Override
  public Mono<Answer> answer(ServerHttpRequest request) {
    return forwardAuth.answer(request).map(AuthRequestEndpoint::forNginx);
  }

  /** It drops the body, which nginx does not read, so that nginx can reuse the connection. */
  private static Answer forNginx(Answer answer) {
    return answer.status() == HttpStatus.OK || answer.equals(ForwardAuthEndpoint.NO_TARGET)
        ? answer
        : new Answer(HttpStatus.FORBIDDEN, answer.headers(), null)
            .withHeader("X-RateLimit-Status", Integer.toString(answer.status().value()));
  }
}
