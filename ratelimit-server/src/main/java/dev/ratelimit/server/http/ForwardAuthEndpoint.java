package dev.ratelimit.server.http;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Decision;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.server.request.ProxiedRequest;
import dev.ratelimit.support.Futures;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.ProblemBody;
import dev.ratelimit.web.RateLimitHeaders;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Mono;

/** Answers a proxy as the starter's filters would answer its client: 200, or the refusal. */
record ForwardAuthEndpoint(WebRules rules, Duration maxWait) implements Endpoint {

  private static final Pattern NOT_ASCII = Pattern.compile("[\\x80-\\xff]");
  private static final RejectionHandler BODIES = new ProblemBody();
  private static final Answer NO_TARGET =
      Answer.problem(
          HttpStatus.BAD_REQUEST,
          "Send the original path and query in the header X-Forwarded-Uri.");

  @Override
  public Mono<Answer> answer(ServerHttpRequest question) {
    String target = targetOf(question);
    if (target == null) {
      return Mono.just(NO_TARGET);
    }
    HttpHeaders headers = question.getHeaders();
    ProxiedRequest request =
        new ProxiedRequest(
            requireNonNullElse(headers.getFirst("X-Forwarded-Method"), question.getMethod().name()),
            target,
            forwardedFor(question),
            headers::getOrEmpty);
    ScheduledExecutorService eventLoop = Connections.eventLoopOf(question);
    Waiter waiter = new BoundedWaiter(eventLoop, maxWait);
    Exchange exchange = rules.open(request);
    CompletableFuture<Optional<Decision>> decided =
        Futures.then(
            admit(exchange, true, waiter),
            refusal ->
                refusal.isPresent()
                    ? CompletableFuture.completedFuture(refusal)
                    : admit(exchange, false, waiter));
    return Mono.fromFuture(
            decided.thenApplyAsync(
                refusal -> conclude(exchange, request, refusal.orElse(null)),
                decided.isDone() ? Runnable::run : eventLoop),
            true)
        .doOnCancel(waiter::cancel);
  }

  /** Envoy's ext_authz sets no header, but appends the original path to ours. */
  private static @Nullable String targetOf(ServerHttpRequest question) {
    String header = question.getHeaders().getFirst("X-Forwarded-Uri");
    String path = question.getPath().value();
    if (StringUtils.hasText(header)) {
      // The server reads a header as Latin-1, so each such character is one byte of the target.
      return NOT_ASCII
          .matcher(header)
          .replaceAll(found -> "%" + Integer.toHexString(found.group().charAt(0)));
    } else if (!path.startsWith(Router.FORWARD_AUTH + "/")) {
      return null;
    }
    return path.substring(Router.FORWARD_AUTH.length())
        + "?"
        + requireNonNullElse(question.getURI().getRawQuery(), "");
  }

  private static String forwardedFor(ServerHttpRequest question) {
    List<String> lines = question.getHeaders().getOrEmpty(AddressHeader.X_FORWARDED_FOR);
    return lines.isEmpty()
        ? Arrival.addressOf(Connections.peerOf(question))
        : String.join(",", lines);
  }

  private static CompletableFuture<Optional<Decision>> admit(
      Exchange exchange, boolean beforeAuthentication, Waiter waiter) {
    return exchange.arriveAt(beforeAuthentication)
        ? exchange.admit(beforeAuthentication, waiter)
        : CompletableFuture.completedFuture(Optional.empty());
  }

  private static Answer conclude(
      Exchange exchange, ProxiedRequest request, @Nullable Decision refusal) {
    Answer answer;
    if (refusal == null) {
      exchange.reportUsage();
      answer = new Answer(HttpStatus.OK, request.responseHeaders(), null);
    } else {
      exchange.writeHeaders(refusal);
      answer =
          new Answer(
              RateLimitHeaders.status(refusal),
              request.responseHeaders(),
              BODIES.body(refusal, request));
    }
    var unused = exchange.account().close(answer.status().value());
    return answer;
  }
}
