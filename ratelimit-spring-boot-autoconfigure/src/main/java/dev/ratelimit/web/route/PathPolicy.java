package dev.ratelimit.web.route;

import dev.ratelimit.policy.Policy;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;

/**
 * Where a policy applies, and what requests cost there.
 *
 * @param phase when it is charged
 */
public record PathPolicy(
    Policy policy, List<Route> paths, List<Route> excluded, List<Cost> costs, Phase phase) {

  /** The point on a request's way at which a policy is charged. */
  public enum Phase {
    /** The charge is not refunded if a later policy refuses the request. */
    BEFORE_AUTHENTICATION,
    /** When Spring Security has read a user name, and is about to check the password. */
    LOGIN,
    AFTER_AUTHENTICATION
  }

  /** The cost of the requests that match one of {@code paths}. */
  public record Cost(List<Route> paths, long cost) {}

  /** Returns the route by which the policy applies, or null if it does not. */
  public @Nullable Route routeFor(String method, PathContainer path) {
    Route route = Route.first(paths, method, path);
    return route == null || Route.first(excluded, method, path) != null ? null : route;
  }

  public long costOf(String method, PathContainer path) {
    for (Cost cost : costs) {
      if (Route.first(cost.paths, method, path) != null) {
        return cost.cost;
      }
    }
    return 1;
  }
}
