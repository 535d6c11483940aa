package dev.ratelimit.web.reactive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.web.response.ProblemBody;
import dev.ratelimit.web.response.RateLimitHeaders;
import dev.ratelimit.web.response.Refusals;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/** Writes the response to a refused request, whoever refused it. */
public final class RefusalWriter implements WebExceptionHandler, Ordered {
  private static final Log log = LogFactory.getLog(RefusalWriter.class);

  private final ReactorBridge bridge;
  private final RejectionHandler bodies;
  private final Supplier<RefusalCors> cors;
  private final Supplier<ExceptionHandlers> exceptionHandlers;

  /** Looks the application's beans up at the first refusal. */
  public RefusalWriter(
      ApplicationContext context,
      Handlers handlers,
      ReactorBridge bridge,
      RejectionHandler bodies) {
    this.bridge = bridge;
    this.bodies = bodies;
    this.cors = SingletonSupplier.of(() -> new RefusalCors(context, handlers));
    this.exceptionHandlers = SingletonSupplier.of(() -> new ExceptionHandlers(context, handlers));
  }

  /** Answers if the failure is a refusal or is caused by one, and the response has not begun. */
  @Override
  public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
    RateLimitExceededException refusal = Refusals.behind(failure);
    if (refusal == null || exchange.getResponse().isCommitted()) {
      return Mono.error(failure);
    }
    return Mono.deferContextual(context -> answer(exchange, ReactiveRequest.of(context), refusal));
  }

  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  private Mono<Void> answer(
      ServerWebExchange exchange, ReactiveRequest current, RateLimitExceededException refusal) {
    return cors.get()
        .headersFor(exchange)
        .singleOptional()
        .flatMap(
            headers ->
                start(exchange.getResponse(), current, refusal.decision(), headers.orElse(null)))
        .then(exceptionHandlers.get().find(exchange).singleOptional())
        .flatMap(
            handler ->
                handler.isPresent()
                    ? run(handler.get(), exchange, current, refusal)
                    : writeBody(exchange, current, refusal.decision()));
  }

  private Mono<Void> writeBody(
      ServerWebExchange exchange, ReactiveRequest current, Decision decision) {
    return bridge
        .decide(waiter -> CompletableFuture.completedFuture(bodies.body(decision, current.view())))
        .onErrorResume(
            RateLimitExceededException.class,
            overload -> Mono.just(new ProblemBody().body(decision, current.view())))
        .flatMap(body -> write(exchange.getResponse(), body));
  }

  private Mono<Void> run(
      HandlerMethod handler,
      ServerWebExchange exchange,
      ReactiveRequest current,
      RateLimitExceededException refusal) {
    return Mono.defer(() -> exceptionHandlers.get().run(handler, exchange, refusal))
        // Such as a client that accepts nothing that the handler can write.
        .doOnError(failure -> log.debug("The handler for a refusal failed", failure))
        .onErrorResume(
            failure -> !exchange.getResponse().isCommitted(),
            failure -> writeDefaultResponse(exchange, current, refusal.decision()));
  }

  private static Mono<Void> writeDefaultResponse(
      ServerWebExchange exchange, ReactiveRequest current, Decision decision) {
    return start(exchange.getResponse(), current, decision, null)
        .then(write(exchange.getResponse(), new ProblemBody().body(decision, current.view())));
  }

  private static Mono<Void> start(
      ServerHttpResponse response,
      ReactiveRequest current,
      Decision decision,
      @Nullable HttpHeaders cors) {
    return Mono.fromRunnable(
        () -> {
          var unused = current.account().refundRefused();
          current
              .view()
              .responseHeaders()
              .refuse(() -> current.requestContext().writeHeaders(decision));
          response.setStatusCode(RateLimitHeaders.status(decision));
          if (cors != null && response.getHeaders().getAccessControlAllowOrigin() == null) {
            cors.forEach(response.getHeaders()::put);
          }
        });
  }

  private static Mono<Void> write(ServerHttpResponse response, RejectionHandler.Body body) {
    return Mono.defer(
        () -> {
          MediaType type = MediaType.parseMediaType(body.contentType());
          byte[] bytes = body.text().getBytes(UTF_8);
          response
              .getHeaders()
              .setContentType(type.getType().equals("text") ? new MediaType(type, UTF_8) : type);
          response.getHeaders().setContentLength(bytes.length);
          return response.writeWith(Mono.just(response.bufferFactory().wrap(bytes)));
        });
  }
}
