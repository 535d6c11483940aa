package dev.ratelimit.server.http;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.Decision;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.server.request.AmbiguousKeyException;
import dev.ratelimit.server.request.ProxiedRequest;
import dev.ratelimit.support.Futures;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import dev.ratelimit.web.response.ProblemBody;
import dev.ratelimit.web.response.RateLimitHeaders;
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
  static final Response NO_TARGET =
      Response.problem(
          HttpStatus.BAD_REQUEST,
          "Send the original path and query in the header X-Forwarded-Uri.");

  @Override
  public Mono<Response> respondTo(ServerHttpRequest fromProxy) {
    // Envoy's ext_authz appends the original path to ours, and passes on forwarding headers that
    // its client wrote.
    boolean hasSubPath = fromProxy.getPath().value().startsWith(Router.FORWARD_AUTH + "/");
    String target = hasSubPath ? targetInPath(fromProxy) : targetInHeader(fromProxy);
    if (target == null) {
      return Mono.just(NO_TARGET);
    }
    HttpHeaders headers = fromProxy.getHeaders();
    String method = hasSubPath ? null : headers.getFirst("X-Forwarded-Method");
    ProxiedRequest request =
        new ProxiedRequest(
            requireNonNullElse(method, fromProxy.getMethod().name()),
            target,
            forwardedFor(fromProxy),
            name -> unambiguousLines(headers, name));
    ScheduledExecutorService eventLoop = Connections.eventLoopOf(fromProxy);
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
        .onErrorResume(
            AmbiguousKeyException.class, ambiguous -> Mono.just(reject(exchange, ambiguous)))
        .doOnCancel(waiter::cancel);
  }

  private static String targetInPath(ServerHttpRequest fromProxy) {
    return fromProxy.getPath().value().substring(Router.FORWARD_AUTH.length())
        + "?"
        + requireNonNullElse(fromProxy.getURI().getRawQuery(), "");
  }

  private static @Nullable String targetInHeader(ServerHttpRequest fromProxy) {
    String header = fromProxy.getHeaders().getFirst("X-Forwarded-Uri");
    // The server reads a header as Latin-1, so each such character is one byte of the target.
    return StringUtils.hasText(header)
        ? NOT_ASCII
            .matcher(header)
            .replaceAll(found -> "%" + Integer.toHexString(found.group().charAt(0)))
        : null;
  }

  private List<String> unambiguousLines(HttpHeaders headers, String name) {
    List<String> lines = headers.getOrEmpty(name);
    if (lines.size() > 1 && !lines.stream().allMatch(lines.get(0)::equals) && isKey(name)) {
      throw new AmbiguousKeyException("header", name);
    }
    return lines;
  }

  private boolean isKey(String header) {
    return rules.pathPolicies().stream()
        .filter(paths -> !paths.policy().isShadow())
        .flatMap(paths -> paths.policy().behavior().key().stream())
        .anyMatch(
            part -> part.kind() == KeyPart.Kind.HEADER && part.name().equalsIgnoreCase(header));
  }

  private static String forwardedFor(ServerHttpRequest fromProxy) {
    List<String> lines = fromProxy.getHeaders().getOrEmpty(AddressHeader.X_FORWARDED_FOR);
    return lines.isEmpty()
        ? Arrival.addressOf(Connections.peerOf(fromProxy))
        : String.join(",", lines);
  }

  private static CompletableFuture<Optional<Decision>> admit(
      Exchange exchange, boolean beforeAuthentication, Waiter waiter) {
    try {
      return exchange.arriveAt(beforeAuthentication)
          ? exchange.admit(beforeAuthentication, waiter)
          : CompletableFuture.completedFuture(Optional.empty());
    } catch (AmbiguousKeyException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private static Response reject(Exchange exchange, AmbiguousKeyException ambiguous) {
    var unused = exchange.account().close(HttpStatus.BAD_REQUEST.value());
    return Response.problem(HttpStatus.BAD_REQUEST, String.valueOf(ambiguous.getMessage()));
  }

  private static Response conclude(
      Exchange exchange, ProxiedRequest request, @Nullable Decision refusal) {
    Response response;
    if (refusal == null) {
      exchange.reportUsage();
      response = new Response(HttpStatus.OK, request.responseHeaders(), null);
    } else {
      exchange.writeHeaders(refusal);
      response =
          new Response(
              RateLimitHeaders.status(refusal),
              request.responseHeaders(),
              BODIES.body(refusal, request));
    }
    var unused = exchange.account().close(response.status().value());
    return response;
  }
}
