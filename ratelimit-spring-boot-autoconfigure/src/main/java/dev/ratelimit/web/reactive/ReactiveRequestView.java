package dev.ratelimit.web.reactive;

import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.threads.NonBlocking;
import dev.ratelimit.web.WebRequest;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.Arrival;
import dev.ratelimit.web.reactive.form.Form;
import dev.ratelimit.web.route.PathVariants;
import io.micrometer.observation.Observation;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.observation.ServerRequestObservationContext;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.util.ClassUtils;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A WebFlux request, as the rules see it. */
final class ReactiveRequestView implements WebRequest {

  private static final boolean SECURITY =
      ClassUtils.isPresent(
          "org.springframework.security.core.Authentication",
          ReactiveRequestView.class.getClassLoader());

  /** The request as a filter saw it, with the context in which Spring Security keeps the user. */
  private record Snapshot(
      ServerWebExchange exchange,
      ContextView context,
      Map<String, CompletableFuture<? extends Optional<?>>> results) {

    /**
     * Runs a lookup once and caches its result by name. Most complete immediately; see {@link
     * NonBlocking} for the others.
     */
    @SuppressWarnings("unchecked") // A lookup's name determines its type.
    <T> @Nullable T await(String name, Function<ServerWebExchange, Mono<T>> lookup) {
      CompletableFuture<? extends Optional<?>> result = results.get(name);
      if (result == null) {
        result = lookup.apply(exchange).singleOptional().contextWrite(context).toFuture();
        results.put(name, result);
      }
      return (T) NonBlocking.await(result).orElse(null);
    }
  }

  private final Origin origin;
  private final ResponseHeaders responseHeaders;
  private final Handlers handlers;
  private final Form form;
  private volatile ServerHttpRequest request;
  private volatile @Nullable Snapshot snapshot;
  private volatile @Nullable List<PathContainer> pathVariants;

  ReactiveRequestView(
      ServerHttpRequest request,
      Form form,
      Origin origin,
      ResponseHeaders responseHeaders,
      Handlers handlers) {
    this.request = request;
    this.form = form;
    this.origin = origin;
    this.responseHeaders = responseHeaders;
    this.handlers = handlers;
  }

  /** Takes the request as earlier filters have changed it. */
  void update(ServerWebExchange exchange, ContextView context) {
    if (!exchange.getRequest().getPath().equals(request.getPath())) {
      pathVariants = null;
    }
    request = exchange.getRequest();
    snapshot = new Snapshot(exchange, context, new ConcurrentHashMap<>());
  }

  /**
   * Copies the headers on servers that recycle them, since work may continue after the response.
   */
  void detach() {
    if (origin.eventLoop() == null) {
      HttpHeaders copy = new HttpHeaders();
      request.getHeaders().forEach((name, values) -> copy.put(name, new ArrayList<>(values)));
      request =
          new ServerHttpRequestDecorator(request) {
            @Override
            public HttpHeaders getHeaders() {
              return copy;
            }
          };
    }
  }

  Origin origin() {
    return origin;
  }

  ResponseHeaders responseHeaders() {
    return responseHeaders;
  }

  @Override
  public String method() {
    return request.getMethod().name();
  }

  @Override
  public String path() {
    return request.getPath().pathWithinApplication().value();
  }

  @Override
  public @Nullable String header(String name) {
    return request.getHeaders().getFirst(name);
  }

  @Override
  public @Nullable String parameter(String name) {
    String value = request.getQueryParams().getFirst(name);
    Snapshot last = snapshot;
    return value != null || last == null
        ? value
        : last.await(
            "lenient field " + name, exchange -> form.field(exchange, name).onErrorComplete());
  }

  /**
   * Rejects a query parameter and a form field that differ. Otherwise the limiter could count one
   * value while the handler uses the other.
   */
  @Override
  public void requireUnambiguous(String name) {
    String value = request.getQueryParams().getFirst(name);
    Snapshot last = snapshot;
    String field =
        last == null ? null : last.await("field " + name, exchange -> form.field(exchange, name));
    if (value != null && field != null && !value.equals(field)) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST, "The query and the form disagree on '" + name + "'");
    }
  }

  @Override
  public @Nullable Object attribute(String name) {
    Snapshot last = snapshot;
    return last == null ? null : last.exchange.getAttribute(name);
  }

  @Override
  public @Nullable Principal principal() {
    Snapshot last = snapshot;
    Principal user =
        last == null ? null : last.<Principal>await("principal", ServerWebExchange::getPrincipal);
    // Ignore the anonymous user, as servlets do, or all anonymous clients would count as one
    // caller.
    return SECURITY && user instanceof AnonymousAuthenticationToken ? null : user;
  }

  @Override
  public List<PathContainer> pathVariants() {
    List<PathContainer> known = pathVariants;
    if (known == null) {
      known = PathVariants.of(request.getPath().pathWithinApplication());
      pathVariants = known;
    }
    return known;
  }

  @Override
  public Arrival arrival(AddressHeader header) {
    return origin.arrival();
  }

  @Override
  public @Nullable Handler handler() {
    Snapshot last = snapshot;
    return last == null ? null : last.await("handler", handlers::handler);
  }

  @Override
  public @Nullable MethodRules handlerRules() {
    Snapshot last = snapshot;
    return last == null || !mayHaveHandlerRules() ? null : last.await("rules", handlers::rulesFor);
  }

  boolean mayHaveHandlerRules() {
    return handlers.mayHaveRules(pathVariants().get(0));
  }

  @Override
  public Observation.@Nullable Context observation() {
    Snapshot last = snapshot;
    return last == null
        ? null
        : ServerRequestObservationContext.findCurrent(last.exchange.getAttributes()).orElse(null);
  }

  @Override
  public void setResponseHeader(String name, String value) {
    responseHeaders.set(name, value);
  }
}
