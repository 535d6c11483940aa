package dev.ratelimit.web.servlet;

import static java.util.Objects.requireNonNullElse;

import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.util.ClassUtils;
import org.springframework.util.PatternMatchUtils;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.filter.CorsFilter;

/** The application's {@link CorsFilter}s, in Spring Security's chains and beside them. */
final class CorsFilters {
  /** The bean that Spring Security reads by default. */
  private static final String SOURCE_BEAN = "corsConfigurationSource";

  /** A filter, or none, and the requests that meet it. */
  private record Mapping(Predicate<HttpServletRequest> matches, @Nullable CorsFilter filter) {}

  /** A request goes through the first that matches. */
  private final List<Mapping> securityChains;

  /** A request goes through all that match. */
  private final List<Mapping> others = new ArrayList<>();

  CorsFilters(ApplicationContext context) {
    this.securityChains =
        ClassUtils.isPresent(
                "org.springframework.security.web.SecurityFilterChain", context.getClassLoader())
            ? Security.chains(context)
            : List.of();
    List<CorsFilter> unregistered =
        new ArrayList<>(context.getBeanProvider(CorsFilter.class).orderedStream().toList());
    for (FilterRegistrationBean<?> registration :
        context.getBeanProvider(FilterRegistrationBean.class).orderedStream().toList()) {
      if (registration.getFilter() instanceof CorsFilter filter) {
        unregistered.remove(filter);
        others.add(new Mapping(request -> covers(registration, request), filter));
      }
    }
    unregistered.forEach(filter -> others.add(new Mapping(request -> true, filter)));
    // With no CorsFilter at all, the bean is there for a filter of the application's own.
    if (others.isEmpty()
        && securityChains.stream().allMatch(chain -> chain.filter == null)
        && context.containsBean(SOURCE_BEAN)
        && context.getBean(SOURCE_BEAN) instanceof CorsConfigurationSource source) {
      others.add(new Mapping(request -> true, new CorsFilter(source)));
    }
  }

  /** Returns those that the request would meet, in order. */
  List<CorsFilter> of(HttpServletRequest request) {
    return Stream.concat(
            securityChains.stream().filter(chain -> chain.matches.test(request)).limit(1),
            others.stream().filter(other -> other.matches.test(request)))
        .map(Mapping::filter)
        .filter(Objects::nonNull)
        .toList();
  }

  private static boolean covers(
      FilterRegistrationBean<?> registration, HttpServletRequest request) {
    String path = request.getServletPath() + requireNonNullElse(request.getPathInfo(), "");
    Collection<String> patterns = registration.getUrlPatterns();
    return registration.isEnabled()
        && (patterns.isEmpty()
            || patterns.stream()
                .anyMatch(
                    pattern ->
                        PatternMatchUtils.simpleMatch(pattern, path)
                            || pattern.equals(path + "/*")));
  }

  /** Loaded only where Spring Security is present. */
  private static final class Security {
    static List<Mapping> chains(ApplicationContext context) {
      return context
          .getBeanProvider(SecurityFilterChain.class)
          .orderedStream()
          .map(
              chain ->
                  new Mapping(
                      chain::matches,
                      chain.getFilters().stream()
                          .filter(CorsFilter.class::isInstance)
                          .map(CorsFilter.class::cast)
                          .findFirst()
                          .orElse(null)))
          .toList();
    }
  }
}
