package dev.ratelimit.web.reactive.security;

import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.login.Fields;
import dev.ratelimit.web.login.Logins;
import dev.ratelimit.web.reactive.ReactiveRequest;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.ReactiveAuthenticationManagerResolver;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/**
 * Wraps the authentication managers of Spring Security's filters, to see the exact name that is
 * checked and the outcome.
 */
public final class ReactiveLogins {

  private final Logins logins = new Logins();
  private final ReactorBridge bridge;

  public ReactiveLogins(ReactorBridge bridge) {
    this.bridge = bridge;
  }

  @SuppressWarnings("unchecked") // The resolver gets the argument that it would have got.
  void watch(WebFilter filter) {
    Fields.replace(
        filter,
        ReactiveAuthenticationManager.class,
        manager -> manager instanceof LimitedManager ? manager : new LimitedManager(this, manager));
    Fields.replace(
        filter,
        ReactiveAuthenticationManagerResolver.class,
        resolver ->
            resolver instanceof LimitedResolver ? resolver : new LimitedResolver(this, resolver));
  }

  private Mono<Authentication> authenticate(
      ReactiveAuthenticationManager manager, Authentication submitted) {
    return Mono.deferContextual(
        context -> {
          if (!context.hasKey(RequestScope.KEY)) {
            return manager.authenticate(submitted);
          }
          Exchange exchange = ReactiveRequest.of(context).requestContext();
          return bridge
              .decide(waiter -> logins.begin(exchange, submitted, waiter))
              .flatMap(
                  login ->
                      Mono.defer(() -> manager.authenticate(submitted))
                          .delayUntil(
                              user ->
                                  user.isAuthenticated()
                                      ? bridge.decide(waiter -> login.succeed())
                                      : Mono.empty())
                          .doOnError(AuthenticationException.class, rejected -> login.reject())
                          .doFinally(signal -> login.end()));
        });
  }

  private record LimitedManager(ReactiveLogins logins, ReactiveAuthenticationManager manager)
      implements ReactiveAuthenticationManager {
    @Override
    public Mono<Authentication> authenticate(Authentication submitted) {
      return logins.authenticate(manager, submitted);
    }
  }

  private record LimitedResolver(
      ReactiveLogins logins, ReactiveAuthenticationManagerResolver<Object> resolver)
      implements ReactiveAuthenticationManagerResolver<Object> {
    @Override
    public Mono<ReactiveAuthenticationManager> resolve(Object exchange) {
      return resolver.resolve(exchange).map(manager -> new LimitedManager(logins, manager));
    }
  }
}
