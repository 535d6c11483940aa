package dev.ratelimit.web.servlet.security;

import dev.ratelimit.web.login.Fields;
import dev.ratelimit.web.login.SecurityFilters;
import dev.ratelimit.web.login.Stubs;
import dev.ratelimit.web.route.Route;
import dev.ratelimit.web.servlet.ScratchAttributes;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.AuthenticationManagerResolver;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.AuthenticationFilter;
import org.springframework.security.web.authentication.UsernamePasswordAuthenticationFilter;
import org.springframework.security.web.authentication.logout.LogoutFilter;
import org.springframework.security.web.authentication.ui.DefaultLoginPageGeneratingFilter;
import org.springframework.security.web.authentication.ui.DefaultLogoutPageGeneratingFilter;
import org.springframework.security.web.authentication.www.BasicAuthenticationFilter;
import org.springframework.security.web.util.matcher.RequestMatcher;

/** Spring Security's filters for servlets. */
public record ServletSecurityFilters(ApplicationContext context, ServletLogins logins)
    implements SecurityFilters {

  /** These filters answer every request that their matcher matches. A subclass might not. */
  private static final Set<Class<?>> ANSWERING =
      Set.of(
          UsernamePasswordAuthenticationFilter.class,
          LogoutFilter.class,
          DefaultLogoutPageGeneratingFilter.class);

  @Override
  public void watchLogins() {
    filters().forEach(logins::watch);
  }

  @Override
  public boolean answers(String method, String path) {
    HttpServletRequest request = request(method, path);
    return Stubs.isCertain(
        () ->
            chains()
                .filter(chain -> chain.matches(request))
                .limit(1)
                .flatMap(chain -> chain.getFilters().stream())
                .anyMatch(filter -> answers(filter, request)));
  }

  @Override
  public List<Route> passwordRoutes() {
    return filters().flatMap(filter -> passwordRoutes(filter).stream()).distinct().toList();
  }

  private static boolean answers(Filter filter, HttpServletRequest request) {
    if (filter instanceof DefaultLoginPageGeneratingFilter page) {
      return request.getMethod().equals("GET")
          && request.getRequestURI().equals(page.getLoginPageUrl());
    }
    return ANSWERING.contains(filter.getClass())
        && Fields.read(filter, RequestMatcher.class).stream()
            .anyMatch(matcher -> matcher.matches(request));
  }

  private static List<Route> passwordRoutes(Filter filter) {
    if (filter.getClass() == UsernamePasswordAuthenticationFilter.class) {
      return Fields.read(filter, RequestMatcher.class).stream()
          .flatMap(
              matcher ->
                  SecurityFilters.formRoutes(
                      matcher,
                      path -> Stubs.isCertain(() -> matcher.matches(request("POST", path))))
                      .stream())
          .toList();
    }
    boolean mayTakePasswords =
        filter instanceof BasicAuthenticationFilter
            || filter.getClass() == AuthenticationFilter.class
            || !filter.getClass().getName().startsWith("org.springframework.security.");
    boolean authenticates =
        !Fields.read(filter, AuthenticationManager.class).isEmpty()
            || !Fields.read(filter, AuthenticationManagerResolver.class).isEmpty();
    return mayTakePasswords && authenticates ? List.of(ANYWHERE) : List.of();
  }

  private Stream<SecurityFilterChain> chains() {
    return context.getBeanProvider(SecurityFilterChain.class).orderedStream();
  }

  private Stream<Filter> filters() {
    return chains().flatMap(chain -> chain.getFilters().stream());
  }

  private static HttpServletRequest request(String method, String path) {
    return new ScratchAttributes(
        Stubs.of(
            HttpServletRequest.class,
            Map.of(
                "getMethod", Optional.of(method),
                "getRequestURI", Optional.of(path),
                "getServletPath", Optional.of(path),
                "getContextPath", Optional.of(""),
                "getPathInfo", Optional.empty(),
                "getAttribute", Optional.empty())));
  }
}
