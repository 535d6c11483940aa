package dev.ratelimit.web.servlet.mvc;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.web.ControllerMethods;
import dev.ratelimit.web.WebRequest;
import dev.ratelimit.web.route.PrefixIndex;
import dev.ratelimit.web.servlet.Controllers;
import dev.ratelimit.web.servlet.ScratchAttributes;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.MappingMatch;
import java.util.HashMap;
import java.util.HashSet;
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
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.pattern.PathPattern;

/** Asks Spring MVC, ahead of the dispatch, how it will handle a request. */
public final class MvcControllers implements Controllers {

  private record Match(HandlerExecutionChain chain, HttpServletRequest request) {}

  private final Supplier<List<HandlerMapping>> mappings;
  private final Supplier<PrefixIndex<PathPattern>> annotatedPaths;
  private final Supplier<ExceptionHandlers> exceptionHandlers;
  private final MethodRules.Finder annotations;

  /** Looks MVC's beans up at the first request: filters are created long before them. */
  public MvcControllers(ApplicationContext context, MethodRules.Finder annotations) {
    this.annotations = annotations;
    this.mappings =
        SingletonSupplier.of(
            () -> context.getBeanProvider(HandlerMapping.class).orderedStream().toList());
    this.annotatedPaths = SingletonSupplier.of(this::indexAnnotatedPaths);
    this.exceptionHandlers = SingletonSupplier.of(() -> new ExceptionHandlers(context));
  }

  /** Finds the controller methods of an application on Spring MVC. */
  public static ControllerMethods methods(ApplicationContext context) {
    Map<HandlerMethod, Set<String>> patterns = new HashMap<>();
    for (RequestMappingHandlerMapping mapping :
        context.getBeanProvider(RequestMappingHandlerMapping.class)) {
      mapping
          .getHandlerMethods()
          .forEach(
              (info, method) ->
                  patterns
                      .computeIfAbsent(method, unused -> new HashSet<>())
                      .addAll(info.getPatternValues()));
    }
    return ControllerMethods.of(patterns, context, "mvcConversionService");
  }

  @Override
  @SuppressWarnings("unchecked")
  public WebRequest.@Nullable Handler handler(HttpServletRequest request) {
    Match match = match(request);
    if (match == null) {
      return null;
    }
    Object id =
        match.chain.getHandler() instanceof HandlerMethod method
            ? method
            : match.request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE);
    Object variables = match.request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE);
    return new WebRequest.Handler(
        String.valueOf(id),
        variables == null ? Map.of() : (Map<String, String>) variables,
        id instanceof HandlerMethod found ? found.getMethod() : null);
  }

  @Override
  public @Nullable MethodRules rules(HttpServletRequest request, PathContainer path) {
    PathContainer mapped =
        request.getHttpServletMapping().getMappingMatch() == MappingMatch.PATH
            ? ServletRequestPathUtils.parse(request).pathWithinApplication()
            : path;
    for (PathPattern pattern : annotatedPaths.get().candidates(mapped)) {
      if (pattern.matches(mapped)) {
        HandlerMethod method = handlerMethod(request);
        return method == null ? null : rulesOf(method);
      }
    }
    return null;
  }

  @Override
  public @Nullable CorsConfiguration cors(HttpServletRequest request) {
    Match match = match(request);
    if (match != null) {
      for (HandlerInterceptor interceptor : match.chain.getInterceptorList()) {
        if (interceptor instanceof CorsConfigurationSource source) {
          return source.getCorsConfiguration(match.request);
        }
      }
    }
    return null;
  }

  @Override
  public boolean answer(
      HttpServletRequest request,
      HttpServletResponse response,
      RateLimitExceededException refusal) {
    return exceptionHandlers.get().answer(request, response, () -> handlerMethod(request), refusal);
  }

  private @Nullable HandlerMethod handlerMethod(HttpServletRequest request) {
    Match match = match(request);
    return match != null && match.chain.getHandler() instanceof HandlerMethod method
        ? method
        : null;
  }

  private @Nullable Match match(HttpServletRequest request) {
    HttpServletRequest scratch = new ScratchAttributes(request);
    try {
      ServletRequestPathUtils.parseAndCache(scratch);
      for (HandlerMapping mapping : mappings.get()) {
        HandlerExecutionChain chain = mapping.getHandler(scratch);
        if (chain != null) {
          return new Match(chain, scratch);
        }
      }
      return null;
    } catch (Exception noHandler) {
      // Such as a wrong method or media type, which the real dispatch will report.
      return null;
    }
  }

  private @Nullable MethodRules rulesOf(HandlerMethod method) {
    return annotations.find(method.getMethod(), method.getBeanType());
  }

  private PrefixIndex<PathPattern> indexAnnotatedPaths() {
    Set<PathPattern> patterns = new LinkedHashSet<>();
    for (HandlerMapping mapping : mappings.get()) {
      if (mapping instanceof RequestMappingHandlerMapping methods) {
        methods
            .getHandlerMethods()
            .forEach(
                (RequestMappingInfo info, HandlerMethod method) -> {
                  if (rulesOf(method) != null && info.getPathPatternsCondition() != null) {
                    patterns.addAll(info.getPathPatternsCondition().getPatterns());
                  }
                });
      }
    }
    return PrefixIndex.of(patterns, pattern -> Stream.of(pattern.getPatternString()));
  }
}
