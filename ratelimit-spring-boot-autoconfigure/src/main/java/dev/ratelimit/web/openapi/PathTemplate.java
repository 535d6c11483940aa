package dev.ratelimit.web.openapi;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.web.route.Route;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/** A path of the OpenAPI document, such as {@code /invoices/{id}}. */
record PathTemplate(String text) {

  /**
   * Returns the template with its variables set to the values that a route spells out, or null if
   * the route matches none of its requests.
   */
  @Nullable String matchedBy(Route route, String method) {
    String[] own = text.split("/", -1);
    String[] theirs = route.pattern().getPatternString().split("/", -1);
    for (int i = 0; i < Math.min(own.length, theirs.length); i++) {
      if (own[i].matches("\\{[^}]*}") && !theirs[i].matches("\\*\\*|\\{\\*.*|")) {
        if (theirs[i].matches("[^*?{]+")) {
          own[i] = theirs[i];
        } else {
          // A variable may have a value that the route's regular expression accepts.
          theirs[i] = "*";
        }
      }
    }
    String path = String.join("/", own);
    Route widened =
        Route.limited(requireNonNullElse(route.method(), "") + " " + String.join("/", theirs));
    String routed = path.replaceFirst("(?<=.)/$", "");
    return widened.matches(method, PathContainer.parsePath(routed)) ? path : null;
  }
}
