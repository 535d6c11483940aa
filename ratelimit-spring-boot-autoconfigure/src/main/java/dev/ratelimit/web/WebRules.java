package dev.ratelimit.web;

import dev.ratelimit.engine.request.RequestAccount;
import dev.ratelimit.runtime.BlockingWaiter;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.response.RateLimitHeaders;
import dev.ratelimit.web.route.PathPolicy;
import dev.ratelimit.web.route.PrefixIndex;
import dev.ratelimit.web.route.Route;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.http.server.PathContainer;
import org.springframework.util.function.SingletonSupplier;

/** All that is needed to decide a web request, on any stack. */
public final class WebRules {

  /**
   * How long to wait for a WebSocket to open. The server tells no handler if a client leaves during
   * the handshake.
   */
  public static final Duration SOCKET_OPEN_TIMEOUT = Duration.ofSeconds(5);

  private final Engine engine;
  private final RateLimitHeaders headers;
  private final Supplier<PrefixIndex<Route>> actuatorRoutes;
  private final HandlerArguments arguments;
  private volatile PathRules paths;

  /** Actuator's routes are read at the first request, when it knows its endpoints. */
  public WebRules(
      Engine engine,
      RateLimitHeaders headers,
      PathRules paths,
      HandlerArguments arguments,
      Supplier<List<Route>> actuatorRoutes) {
    this.arguments = arguments;
    this.engine = engine;
    this.headers = headers;
    this.paths = paths;
    this.actuatorRoutes =
        SingletonSupplier.of(
            () -> PrefixIndex.of(actuatorRoutes.get(), route -> Stream.of(route.patternText())));
  }

  public RateLimitHeaders headers() {
    return headers;
  }

  public AddressHeader addressHeader() {
    return paths.callers().addresses().header();
  }

  /** Applies to the requests that start from now on. */
  public void switchTo(PathRules changed) {
    paths = changed;
  }

  /** Returns the path policies that are in force. */
  public List<PathPolicy> pathPolicies() {
    return paths.policies();
  }

  /** Returns whether a path is excluded from a policy, or is one of Actuator's. */
  public boolean leavesOut(PathPolicy policy, String method, PathContainer path) {
    return Route.first(policy.excluded(), method, path) != null
        || Route.first(actuatorRoutes.get().candidates(path), method, path) != null;
  }

  /** Starts the account of one request. */
  public Exchange open(WebRequest request) {
    return new Exchange(this, paths, request, new RequestAccount(engine.limiter()));
  }

  /** Returns a waiter for one decision on the current thread. */
  public BlockingWaiter blockingWaiter() {
    return engine.blockingWaiter();
  }

  HandlerArguments arguments() {
    return arguments;
  }

  boolean isActuatorRoute(WebRequest request) {
    for (PathContainer path : request.pathVariants()) {
      if (Route.first(actuatorRoutes.get().candidates(path), request.method(), path) == null) {
        return false;
      }
    }
    return true;
  }
}
