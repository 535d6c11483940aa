package dev.ratelimit.web.servlet.security;

import dev.ratelimit.runtime.BlockingWaiter;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.login.Fields;
import dev.ratelimit.web.login.Login;
import dev.ratelimit.web.login.Logins;
import dev.ratelimit.web.servlet.ServletExchanges;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.AuthenticationManagerResolver;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;

/**
 * Wraps the authentication managers of Spring Security's filters, to see the exact name that is
 * checked and the outcome. It is also a filter, which gives those managers the current request.
 */
public final class ServletLogins implements Filter {

  private record Current(HttpServletRequest request, HttpServletResponse response) {}

  private static final ThreadLocal<@Nullable Current> CURRENT = new ThreadLocal<>();

  private final Logins logins = new Logins();
  private final WebRules rules;
  private final ServletExchanges exchanges;
  private volatile boolean watching;

  public ServletLogins(WebRules rules, ServletExchanges exchanges) {
    this.rules = rules;
    this.exchanges = exchanges;
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (!watching) {
      chain.doFilter(request, response);
      return;
    }
    CURRENT.set(new Current((HttpServletRequest) request, (HttpServletResponse) response));
    try {
      chain.doFilter(request, response);
    } finally {
      CURRENT.remove();
    }
  }

  @SuppressWarnings("unchecked") // The resolver gets the argument that it would have got.
  void watch(Filter filter) {
    watching = true;
    Fields.replace(
        filter,
        AuthenticationManager.class,
        manager -> manager instanceof LimitedManager ? manager : new LimitedManager(this, manager));
    Fields.replace(
        filter,
        AuthenticationManagerResolver.class,
        resolver ->
            resolver instanceof LimitedResolver ? resolver : new LimitedResolver(this, resolver));
  }

  private Authentication authenticate(AuthenticationManager manager, Authentication submitted) {
    Current current = CURRENT.get();
    if (current == null) {
      return manager.authenticate(submitted);
    }
    Exchange exchange = exchanges.of(current.request, current.response).exchange();
    BlockingWaiter waiter = rules.blockingWaiter();
    Login login = waiter.await(logins.begin(exchange, submitted, waiter));
    try {
      Authentication user = manager.authenticate(submitted);
      if (user != null && user.isAuthenticated()) {
        login.succeed().join();
      }
      return user;
    } catch (AuthenticationException rejected) {
      login.reject();
      throw rejected;
    } finally {
      login.end();
    }
  }

  private record LimitedManager(ServletLogins logins, AuthenticationManager manager)
      implements AuthenticationManager {
    @Override
    public Authentication authenticate(Authentication submitted) {
      return logins.authenticate(manager, submitted);
    }
  }

  private record LimitedResolver(
      ServletLogins logins, AuthenticationManagerResolver<Object> resolver)
      implements AuthenticationManagerResolver<Object> {
    @Override
    public AuthenticationManager resolve(Object request) {
      return new LimitedManager(logins, resolver.resolve(request));
    }
  }
}
