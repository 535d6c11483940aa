package dev.ratelimit.web.login;

import dev.ratelimit.web.route.Route;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Spring Security's filters, on any web stack. The defaults are for an application that has none.
 */
public interface SecurityFilters {

  /** The route of a filter that checks passwords on every path, or on unknown paths. */
  Route ANYWHERE = Route.limited("/**");

  /** Passes every check of credentials through {@link Logins} from now on. It may be repeated. */
  default void watchLogins() {}

  /** Returns whether a filter is certain to answer the request itself. */
  default boolean answers(String method, String path) {
    return false;
  }

  /** Returns routes that cover every request whose password may be checked. */
  default List<Route> passwordRoutes() {
    return List.of();
  }

  /**
   * Returns the routes of a form login. A matcher shows its paths only in its text, so each path is
   * verified against the matcher. If that fails, the login may be anywhere.
   */
  static List<Route> formRoutes(Object matcher, Predicate<String> matchesPost) {
    List<String> paths =
        Pattern.compile("/[^\\s'\\],]*")
            .matcher(matcher.toString())
            .results()
            .map(MatchResult::group)
            .toList();
    return !paths.isEmpty()
            && paths.stream().allMatch(path -> path.matches("[\\w/.-]+") && matchesPost.test(path))
        ? paths.stream().map(path -> Route.limited("POST " + path)).toList()
        : List.of(ANYWHERE);
  }
}
