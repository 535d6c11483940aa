package dev.ratelimit.web;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.policy.Policy;
import dev.ratelimit.web.route.PathPolicy;
import dev.ratelimit.web.route.PrefixIndex;
import dev.ratelimit.web.route.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;

/** The caller identification and the path policies of one version of the settings. */
public final class PathRules {

  /** A policy that applies to a request, and what the request costs it. */
  record Match(Policy policy, long cost) {}

  private final Callers callers;
  private final List<PathPolicy> policies;
  private final PrefixIndex<PathPolicy> index;
  private final Map<String, PathPolicy> byPolicy = new HashMap<>();
  private final boolean anyBeforeAuthentication;

  public PathRules(Callers callers, List<PathPolicy> policies) {
    this.callers = callers;
    this.policies = policies;
    this.index =
        PrefixIndex.of(policies, policy -> policy.paths().stream().map(Route::patternText));
    policies.forEach(policy -> byPolicy.put(policy.policy().name(), policy));
    this.anyBeforeAuthentication =
        policies.stream()
            .anyMatch(policy -> policy.phase() == PathPolicy.Phase.BEFORE_AUTHENTICATION);
  }

  Callers callers() {
    return callers;
  }

  List<PathPolicy> policies() {
    return policies;
  }

  /** Returns the policies that apply before authentication, or after it. */
  List<Match> match(Exchange exchange, WebRequest request, boolean beforeAuthentication) {
    return isSkipped(exchange, request, beforeAuthentication)
        ? List.of()
        : match(
            request,
            beforeAuthentication
                ? PathPolicy.Phase.BEFORE_AUTHENTICATION
                : PathPolicy.Phase.AFTER_AUTHENTICATION);
  }

  /** Returns the policies of one phase whose paths match. */
  List<Match> match(WebRequest request, PathPolicy.Phase phase) {
    String method = request.method();
    List<Match> matches = new ArrayList<>(2);
    for (PathContainer path : request.pathVariants()) {
      for (PathPolicy candidate : index.candidates(path)) {
        if (candidate.phase() == phase && candidate.routeFor(method, path) != null) {
          keepHighestCost(matches, new Match(candidate.policy(), candidate.costOf(method, path)));
        }
      }
    }
    return matches;
  }

  /** Returns where a policy applies, or null if only code uses it. */
  @Nullable PathPolicy pathsOf(Policy policy) {
    return byPolicy.get(policy.name());
  }

  private boolean isSkipped(Exchange exchange, WebRequest request, boolean beforeAuthentication) {
    return byPolicy.isEmpty()
        || (beforeAuthentication && !anyBeforeAuthentication)
        || isPreflight(request)
        // Credentials sent to Actuator are counted, or its routes could be used to guess passwords.
        || (exchange.isActuatorRoute()
            && !(beforeAuthentication && request.header(HttpHeaders.AUTHORIZATION) != null));
  }

  /** A policy may match two variants of one path, at different costs. */
  private static void keepHighestCost(List<Match> matches, Match match) {
    for (int i = 0; i < matches.size(); i++) {
      if (matches.get(i).policy == match.policy) {
        matches.set(i, match.cost > matches.get(i).cost ? match : matches.get(i));
        return;
      }
    }
    matches.add(match);
  }

  /** Returns whether this is a real CORS preflight, which has no credentials and no body. */
  private boolean isPreflight(WebRequest request) {
    return request.method().equals("OPTIONS")
        && request.header(HttpHeaders.ORIGIN) != null
        && request.header(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD) != null
        && Stream.of(HttpHeaders.AUTHORIZATION, HttpHeaders.COOKIE, HttpHeaders.TRANSFER_ENCODING)
            .allMatch(name -> request.header(name) == null)
        && requireNonNullElse(request.header(HttpHeaders.CONTENT_LENGTH), "0").equals("0")
        && !callers.apiKeys().isCarriedBy(request);
  }
}
