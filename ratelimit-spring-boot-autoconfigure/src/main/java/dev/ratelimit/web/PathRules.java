package dev.ratelimit.web;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.policy.Policy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;

/** Who is calling, and the policies that apply by path, under one version of the settings. */
public final class PathRules {

  /** A policy that applies to a request, and what the request costs it. */
  record Match(Policy policy, long cost) {}

  private final Callers callers;
  private final List<PathPolicy> policies;
  private final PrefixIndex<PathPolicy> index;
  private final Map<String, PathPolicy> byPolicy = new HashMap<>();
  private final boolean countsAttempts;

  public PathRules(Callers callers, List<PathPolicy> policies) {
    this.callers = callers;
    this.policies = policies;
    this.index =
        PrefixIndex.of(policies, policy -> policy.paths().stream().map(Route::patternText));
    policies.forEach(policy -> byPolicy.put(policy.policy().name(), policy));
    this.countsAttempts =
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
  List<Match> match(Exchange exchange, WebRequest request, boolean attempts) {
    return isSkipped(exchange, request, attempts)
        ? List.of()
        : match(
            request,
            attempts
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

  private boolean isSkipped(Exchange exchange, WebRequest request, boolean attempts) {
    return byPolicy.isEmpty()
        || (attempts && !countsAttempts)
        || isPreflight(request)
        // Actuator's routes must not be a place to guess passwords.
        || (exchange.isActuatorRoute()
            && !(attempts && request.header(HttpHeaders.AUTHORIZATION) != null));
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

  /** A browser's preflight has no credentials and no body; an imitation that has is counted. */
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
