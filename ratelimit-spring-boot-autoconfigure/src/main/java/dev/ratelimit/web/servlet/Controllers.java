package dev.ratelimit.web.servlet;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.engine.request.MethodRules;
import dev.ratelimit.web.WebRequest;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.cors.CorsConfiguration;

/**
 * What the filter can learn about the application's controllers. The defaults are for an
 * application without Spring MVC.
 */
public interface Controllers {

  default WebRequest.@Nullable Handler handler(HttpServletRequest request) {
    return null;
  }

  /** Returns what the request's handler charges, or null if nothing. */
  default @Nullable MethodRules rules(HttpServletRequest request, PathContainer path) {
    return null;
  }

  /** Returns the CORS settings that the request would meet further on, or null. */
  default @Nullable CorsConfiguration cors(HttpServletRequest request) {
    return null;
  }

  /** Lets the application's own handler for our exception answer. Returns false if it has none. */
  default boolean answer(
      HttpServletRequest request,
      HttpServletResponse response,
      RateLimitExceededException refusal) {
    return false;
  }
}
