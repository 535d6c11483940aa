package dev.ratelimit.web.reactive.security;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.web.login.Fields;
import dev.ratelimit.web.login.SecurityFilters;
import dev.ratelimit.web.login.Stubs;
import dev.ratelimit.web.route.Route;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.RequestPath;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.ReactiveAuthenticationManagerResolver;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.WebFilterChainProxy;
import org.springframework.security.web.server.authentication.AuthenticationWebFilter;
import org.springframework.security.web.server.authentication.ServerAuthenticationConverter;
import org.springframework.security.web.server.authentication.ServerFormLoginAuthenticationConverter;
import org.springframework.security.web.server.authentication.logout.LogoutWebFilter;
import org.springframework.security.web.server.ui.LoginPageGeneratingWebFilter;
import org.springframework.security.web.server.ui.LogoutPageGeneratingWebFilter;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatcher;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** Spring Security's filters for WebFlux. */
public record ReactiveSecurityFilters(ApplicationContext context, ReactiveLogins logins)
    implements SecurityFilters {

  /** These filters answer every request that their matcher matches, as a form login does. */
  private static final Set<Class<?>> ANSWERING =
      Set.of(
          LogoutWebFilter.class,
          LoginPageGeneratingWebFilter.class,
          LogoutPageGeneratingWebFilter.class);

  @Override
  public void watchLogins() {
    chains().flatMap(ReactiveSecurityFilters::filters).forEach(logins::watch);
  }

  @Override
  public boolean answers(String method, String path) {
    ServerWebExchange exchange = exchange(method, path);
    return Stubs.isCertain(
        () ->
            chains()
                .filter(chain -> now(chain.matches(exchange)))
                .limit(1)
                .flatMap(ReactiveSecurityFilters::filters)
                .filter(filter -> ANSWERING.contains(filter.getClass()) || isFormLogin(filter))
                .flatMap(filter -> Fields.read(filter, ServerWebExchangeMatcher.class).stream())
                .anyMatch(matcher -> now(matcher.matches(exchange)).isMatch()));
  }

  @Override
  public List<Route> passwordRoutes() {
    return chains()
        .flatMap(ReactiveSecurityFilters::filters)
        .flatMap(filter -> passwordRoutes(filter).stream())
        .distinct()
        .toList();
  }

  private static List<Route> passwordRoutes(WebFilter filter) {
    if (isFormLogin(filter)) {
      return Fields.read(filter, ServerWebExchangeMatcher.class).stream()
          .flatMap(
              matcher ->
                  SecurityFilters.formRoutes(
                      matcher,
                      path ->
                          Stubs.isCertain(
                              () -> now(matcher.matches(exchange("POST", path))).isMatch()))
                      .stream())
          .toList();
    }
    boolean takesTokens =
        Fields.read(filter, ServerAuthenticationConverter.class).stream()
            .anyMatch(
                converter ->
                    converter
                        .getClass()
                        .getName()
                        .startsWith("org.springframework.security.oauth2."));
    boolean authenticates =
        !Fields.read(filter, ReactiveAuthenticationManager.class).isEmpty()
            || !Fields.read(filter, ReactiveAuthenticationManagerResolver.class).isEmpty();
    return authenticates && !takesTokens ? List.of(ANYWHERE) : List.of();
  }

  private static boolean isFormLogin(WebFilter filter) {
    return filter.getClass() == AuthenticationWebFilter.class
        && Fields.read(filter, ServerAuthenticationConverter.class).stream()
            .anyMatch(ServerFormLoginAuthenticationConverter.class::isInstance);
  }

  /** Asks the proxy, since Security's default chain is not a bean. */
  private Stream<SecurityWebFilterChain> chains() {
    return context
        .getBeanProvider(WebFilterChainProxy.class)
        .orderedStream()
        .flatMap(proxy -> Fields.read(proxy, List.class).stream())
        .<Object>flatMap(list -> ((List<?>) list).stream())
        .filter(SecurityWebFilterChain.class::isInstance)
        .map(SecurityWebFilterChain.class::cast);
  }

  private static Stream<WebFilter> filters(SecurityWebFilterChain chain) {
    return chain.getWebFilters().collectList().toFuture().join().stream();
  }

  /** Returns the value without blocking, or throws. A refresh may run on an event loop. */
  private static <T> T now(Mono<T> answer) {
    return requireNonNull(answer.toFuture().getNow(null));
  }

  private static ServerWebExchange exchange(String method, String path) {
    ServerHttpRequest request =
        Stubs.of(
            ServerHttpRequest.class,
            Map.of(
                "getMethod", Optional.of(HttpMethod.valueOf(method)),
                "getPath", Optional.of(RequestPath.parse(path, ""))));
    return Stubs.of(ServerWebExchange.class, Map.of("getRequest", Optional.of(request)));
  }
}
