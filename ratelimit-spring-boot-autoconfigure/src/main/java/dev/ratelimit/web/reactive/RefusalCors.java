package dev.ratelimit.web.reactive;

import java.util.List;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.util.ClassUtils;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds the CORS headers that a refused request would have received if it had been allowed. */
final class RefusalCors {
  private static final Log log = LogFactory.getLog(RefusalCors.class);

  private final Function<ServerWebExchange, Flux<CorsWebFilter>> inSecurity;
  private final List<CorsWebFilter> others;
  private final Handlers handlers;

  RefusalCors(ApplicationContext context, Handlers handlers) {
    this.handlers = handlers;
    this.inSecurity =
        ClassUtils.isPresent(
                "org.springframework.security.web.server.SecurityWebFilterChain",
                context.getClassLoader())
            ? Security.filters(context)
            : exchange -> Flux.empty();
    this.others = context.getBeanProvider(CorsWebFilter.class).orderedStream().toList();
  }

  Mono<HttpHeaders> headersFor(ServerWebExchange exchange) {
    if (exchange.getRequest().getHeaders().getOrigin() == null) {
      return Mono.empty();
    }
    ScratchExchange scratch = new ScratchExchange(exchange);
    // Filters and handler mappings do not expose their CORS settings, so run them on a copy.
    return inSecurity
        .apply(scratch)
        .concatWith(Flux.fromIterable(others))
        .concatMap(
            filter ->
                scratch.isCorsDecided()
                    ? Mono.empty()
                    : filter.filter(scratch, passed -> Mono.empty()))
        .then(Mono.defer(() -> scratch.isCorsDecided() ? Mono.empty() : handlers.match(scratch)))
        .thenReturn(scratch.getResponse().getHeaders())
        // Such as a malformed origin, which must not turn the refusal into a 500.
        .doOnError(failure -> log.debug("A refusal goes without CORS headers", failure))
        .onErrorComplete();
  }

  /** Loaded only where Spring Security is present. */
  private static final class Security {
    static Function<ServerWebExchange, Flux<CorsWebFilter>> filters(ApplicationContext context) {
      List<SecurityWebFilterChain> chains =
          context.getBeanProvider(SecurityWebFilterChain.class).orderedStream().toList();
      return exchange ->
          Flux.fromIterable(chains)
              .filterWhen(chain -> chain.matches(exchange))
              .next()
              .flatMapMany(SecurityWebFilterChain::getWebFilters)
              .ofType(CorsWebFilter.class);
    }
  }
}
