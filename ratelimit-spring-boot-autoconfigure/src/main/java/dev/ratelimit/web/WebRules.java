package dev.ratelimit.web;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.engine.Charge;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.PathContainer;
import org.springframework.util.function.SingletonSupplier;

/** The policies that apply by path, and all else that is needed to decide a request. */
public final class WebRules {

  private final Engine engine;
  private final Callers callers;
  private final RateLimitHeaders headers;
  private final PrefixIndex<PathPolicy> index;
  private final Map<Policy, PathPolicy> byPolicy = new HashMap<>();
  private final boolean countsAttempts;
  private final Supplier<PrefixIndex<Route>> freeRoutes;

  /** The free routes are read at the first request, when Actuator knows its endpoints. */
  public WebRules(
      Engine engine,
      Callers callers,
      RateLimitHeaders headers,
      List<PathPolicy> policies,
      Supplier<List<Route>> freeRoutes) {
    this.engine = engine;
    this.callers = callers;
    this.headers = headers;
    this.index =
        PrefixIndex.of(policies, policy -> policy.paths().stream().map(WebRules::patternOf));
    policies.forEach(policy -> byPolicy.put(policy.policy(), policy));
    this.countsAttempts = policies.stream().anyMatch(PathPolicy::countsAttempts);
    this.freeRoutes =
        SingletonSupplier.of(
            () -> PrefixIndex.of(freeRoutes.get(), route -> Stream.of(patternOf(route))));
  }

  public RateLimitHeaders headers() {
    return headers;
  }

  /** Starts the account of one request. */
  public Exchange open(WebRequest request) {
    return new Exchange(this, callers, request, engine);
  }

  /** Returns what the policies before authentication, or those after it, ask of a request. */
  List<Charge> charges(Exchange exchange, WebRequest request, boolean attempts) {
    if (byPolicy.isEmpty() || (attempts && !countsAttempts) || isPreflight(request)) {
      return List.of();
    }
    // A free route must not be a place to guess passwords.
    if (exchange.isFree() && !(attempts && request.header(HttpHeaders.AUTHORIZATION) != null)) {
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

  boolean isFree(WebRequest request) {
    for (PathContainer path : request.spellings()) {
      if (Route.first(freeRoutes.get().candidates(path), request.method(), path) == null) {
        return false;
      }
    }
    return true;
  }

  /** Returns where a policy applies, or null if only code uses it. */
  @Nullable PathPolicy pathsOf(Policy policy) {
    return byPolicy.get(policy);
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

  private static String patternOf(Route route) {
    return route.pattern().getPatternString();
  }
}
