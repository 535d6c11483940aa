package dev.ratelimit.web;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.engine.Charge;
import dev.ratelimit.engine.Policy;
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
    this.countsAttempts = policies.stream().anyMatch(PathPolicy::countsAttempts);
  }

  Callers callers() {
    return callers;
  }

  List<PathPolicy> policies() {
    return policies;
  }

  /** Returns what the policies before authentication, or those after it, ask of a request. */
  List<Charge> charges(Exchange exchange, WebRequest request, boolean attempts) {
    if (isSpared(exchange, request, attempts)) {
      return List.of();
    }
    String method = request.method();
    List<Charge> charges = new ArrayList<>(2);
    for (PathContainer path : request.spellings()) {

      for (PathPolicy candidate : index.candidates(path)) {
        if (candidate.countsAttempts() == attempts && candidate.routeFor(method, path) != null) {
          Policy policy = candidate.policy();
          // Before authentication, nobody has a tier yet.
          String tier = attempts ? null : exchange.tier();
          keepDearer(
              charges,
              policy.charge(exchange.subject(policy), tier, candidate.costOf(method, path)));
        }
      }
    }
    return charges;
  }

  /** Returns where a policy applies, or null if only code uses it. */
  @Nullable PathPolicy pathsOf(Policy policy) {
    return byPolicy.get(policy.name());
  }

  /** Returns whether there would be {@link #charges}, without asking who is calling. */
  boolean anyApplies(Exchange exchange, WebRequest request, boolean attempts) {
    if (isSpared(exchange, request, attempts)) {
      return false;
    }
    for (PathContainer path : request.spellings()) {
      for (PathPolicy candidate : index.candidates(path)) {
        if (candidate.countsAttempts() == attempts
            && candidate.routeFor(request.method(), path) != null) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean isSpared(Exchange exchange, WebRequest request, boolean attempts) {
    return byPolicy.isEmpty()
        || (attempts && !countsAttempts)
        || isPreflight(request)
        // A free route must not be a place to guess passwords.
        || (exchange.isFree() && !(attempts && request.header(HttpHeaders.AUTHORIZATION) != null));
  }

  /** A policy may match two spellings of one path, at different costs. */
  private static void keepDearer(List<Charge> charges, Charge charge) {
    for (int i = 0; i < charges.size(); i++) {
      if (charges.get(i).policy() == charge.policy()) {
        if (charge.cost() > charges.get(i).cost()) {
          charges.set(i, charge);
        }
        return;
      }
    }
    charges.add(charge);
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
