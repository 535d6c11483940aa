package dev.ratelimit.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Decision;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.runtime.NamedCharges;
import dev.ratelimit.server.request.NamedCallers;
import dev.ratelimit.web.response.RateLimitHeaders;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import reactor.core.publisher.Mono;

/**
 * {@code POST /v1/acquire}: charges a policy by its name, as {@code RateLimiter.tryAcquire} does.
 */
record AcquireEndpoint(
    NamedCharges charges, NamedCallers callers, RateLimitHeaders headers, Duration maxWait)
    implements Endpoint {

  private static final int MAX_BYTES = 4_096;
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(5);

  private static final Response NOT_POST =
      Response.problem(HttpStatus.METHOD_NOT_ALLOWED, "Use POST.")
          .withHeader(HttpHeaders.ALLOW, "POST");
  private static final Response NOT_JSON =
      Response.problem(
          HttpStatus.UNSUPPORTED_MEDIA_TYPE, "Send the header Content-Type: application/json.");
  private static final Response TOO_LARGE =
      Response.problem(HttpStatus.CONTENT_TOO_LARGE, "Send at most " + MAX_BYTES + " bytes.");
  private static final Response TOO_SLOW =
      Response.problem(
              HttpStatus.REQUEST_TIMEOUT,
              "Send the whole body within " + READ_TIMEOUT.toSeconds() + " seconds.")
          .withHeader(HttpHeaders.CONNECTION, "close");

  /** A page on another site can make a browser post a form or a text to loopback, but not JSON. */
  private static final Pattern JSON_TYPE = Pattern.compile("(?i)application/json\\s*(;.*)?");

  @Override
  public Mono<Response> respondTo(ServerHttpRequest request) {
    if (!request.getMethod().equals(HttpMethod.POST)) {
      return Mono.just(NOT_POST);
    } else if (request.getHeaders().getContentLength() > MAX_BYTES) {
      return Mono.just(TOO_LARGE);
    } else if (!JSON_TYPE
        .matcher(requireNonNullElse(request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE), ""))
        .matches()) {
      return Mono.just(NOT_JSON);
    }
    return DataBufferUtils.join(request.getBody(), MAX_BYTES)
        .map(AcquireEndpoint::takeText)
        .timeout(READ_TIMEOUT)
        .defaultIfEmpty("")
        .flatMap(
            body -> decide(AcquireRequest.parse(body, callers), Connections.eventLoopOf(request)))
        .map(this::responseFor)
        .onErrorReturn(DataBufferLimitException.class, TOO_LARGE)
        .onErrorReturn(TimeoutException.class, TOO_SLOW)
        .onErrorResume(
            IllegalArgumentException.class,
            invalid ->
                Mono.just(
                    Response.problem(
                        HttpStatus.BAD_REQUEST, String.valueOf(invalid.getMessage()))));
  }

  /** If the client disconnects before the decision, its cost is refunded. */
  private Mono<Decision> decide(AcquireRequest request, ScheduledExecutorService eventLoop) {
    Waiter waiter = new BoundedWaiter(eventLoop, maxWait);
    CompletableFuture<Reservation> decided =
        charges.acquire(
            request.policy(), request.caller(), request.cost(), AcquireOptions.SPEND, waiter);
    return Mono.fromFuture(
            decided.thenApplyAsync(
                Reservation::decision, decided.isDone() ? Runnable::run : eventLoop),
            true)
        .doOnCancel(
            () -> {
              if (!decided.isDone()) {
                waiter.cancel();
                var unused = decided.thenCompose(Reservation::cancel);
              }
            });
  }

  private Response responseFor(Decision decision) {
    Map<String, String> lines = new LinkedHashMap<>();
    headers.write(decision, null, lines::put);
    return new Response(
        decision.allowed() ? HttpStatus.OK : HttpStatus.TOO_MANY_REQUESTS,
        lines,
        new RejectionHandler.Body(MediaType.APPLICATION_JSON_VALUE, DecisionJson.of(decision)));
  }

  private static String takeText(DataBuffer buffer) {
    try {
      return buffer.toString(UTF_8);
    } finally {
      DataBufferUtils.release(buffer);
    }
  }
}
