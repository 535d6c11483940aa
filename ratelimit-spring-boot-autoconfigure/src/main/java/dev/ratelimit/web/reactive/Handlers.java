package dev.ratelimit.web.reactive;

import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.web.ControllerMethods;
import dev.ratelimit.web.WebRequest;
import dev.ratelimit.web.route.PrefixIndex;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.server.PathContainer;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.reactive.result.method.RequestMappingInfo;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.pattern.PathPattern;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds a request's handler before WebFlux dispatches it. */
public final class Handlers {

  private static final String GATEWAY =
      "org.springframework.cloud.gateway.support.ServerWebExchangeUtils.";

  private final Supplier<List<HandlerMapping>> mappings;
  private final Supplier<PrefixIndex<PathPattern>> annotatedPaths;
  private final MethodRules.Finder rules;

  /** Looks WebFlux's beans up at the first request. */
  public Handlers(ApplicationContext context, MethodRules.Finder rules) {
    this.rules = rules;
    this.mappings =
        SingletonSupplier.of(
            () -> context.getBeanProvider(HandlerMapping.class).orderedStream().toList());
    this.annotatedPaths = SingletonSupplier.of(this::indexAnnotatedPaths);
  }

  /** Finds the application's controller methods. */
  public ControllerMethods controllerMethods(ApplicationContext context) {
    Map<HandlerMethod, Set<String>> patterns = new HashMap<>();
    methods()
        .forEach(
            (info, method) ->
                info.getPatternsCondition()
                    .getPatterns()
                    .forEach(
                        pattern ->
                            patterns
                                .computeIfAbsent(method, unused -> new HashSet<>())
                                .add(pattern.getPatternString())));
    return ControllerMethods.of(patterns, context, "webFluxConversionService");
  }

  Mono<WebRequest.Handler> handler(ServerWebExchange exchange) {
    ScratchExchange scratch = new ScratchExchange(exchange);
    return match(scratch)
        .map(
            handler -> {
              Map<String, Object> found = scratch.getAttributes();
              Object pattern =
                  found.getOrDefault(
                      HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE,
                      found.get(GATEWAY + "gatewayPredicateMatchedPathAttr"));
              return new WebRequest.Handler(
                  String.valueOf(handler instanceof HandlerMethod ? handler : pattern),
                  scratch.getAttributeOrDefault(
                      HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE, Map.of()),
                  handler instanceof HandlerMethod method ? method.getMethod() : null);
            });
  }

  /** Returns whether an annotated controller method has this path. It is cheap. */
  boolean mayHaveRules(PathContainer path) {
    for (PathPattern pattern : annotatedPaths.get().candidates(path)) {
      if (pattern.matches(path)) {
        return true;
      }
    }
    return false;
  }

  Mono<MethodRules> rulesFor(ServerWebExchange exchange) {
    return method(exchange).mapNotNull(this::rulesOf);
  }

  Mono<HandlerMethod> method(ServerWebExchange exchange) {
    return match(new ScratchExchange(exchange)).ofType(HandlerMethod.class);
  }

  public @Nullable MethodRules rulesOf(HandlerMethod method) {
    return rules.find(method.getMethod(), method.getBeanType());
  }

  /** Also leaves the handler's CORS headers in the scratch response. */
  Mono<Object> match(ScratchExchange scratch) {
    return Flux.fromIterable(mappings.get())
        .concatMap(mapping -> mapping.getHandler(scratch))
        .next()
        // Such as a wrong method or media type, which the real dispatch will report.
        .onErrorComplete();
  }

  public Map<RequestMappingInfo, HandlerMethod> methods() {
    Map<RequestMappingInfo, HandlerMethod> all = new LinkedHashMap<>();
    for (HandlerMapping mapping : mappings.get()) {
      if (mapping instanceof RequestMappingHandlerMapping controllers) {
        all.putAll(controllers.getHandlerMethods());
      }
    }
    return all;
  }

  private PrefixIndex<PathPattern> indexAnnotatedPaths() {
    Set<PathPattern> patterns = new LinkedHashSet<>();
    methods()
        .forEach(
            (info, method) -> {
              if (rulesOf(method) != null) {
                patterns.addAll(info.getPatternsCondition().getPatterns());
              }
            });
    return PrefixIndex.of(patterns, pattern -> Stream.of(pattern.getPatternString()));
  }
}
