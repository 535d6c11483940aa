package dev.ratelimit.web.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.BlockingWaiter;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.servlet.form.Parameters;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Keeps one {@link Exchange} with each servlet request, across filters, forwards and threads. */
public final class ServletExchanges implements RequestScope.Finder {

  private static final String ATTRIBUTE = ServletExchanges.class.getName();

  private final WebRules rules;
  private final Controllers controllers;
  private final ExposedHeaders exposed;
  private final Parameters parameters;
  private final PolicyRegistry policies;

  public ServletExchanges(
      WebRules rules, Controllers controllers, Parameters parameters, PolicyRegistry policies) {
    this.parameters = parameters;
    this.policies = policies;
    this.rules = rules;
    this.controllers = controllers;
    this.exposed = new ExposedHeaders(rules.headers().names());
  }

  Parameters parameters() {
    return parameters;
  }

  ExposedHeaders exposedHeaders() {
    return exposed;
  }

  @Override
  public @Nullable RequestScope scope() {
    RequestScope bound = RequestScope.CURRENT.get();
    return bound != null ? bound : fromRequestContextHolder();
  }

  /**
   * Finds a request that has not passed our filter, or whose attributes the application has passed
   * to another thread.
   */
  private @Nullable RequestScope fromRequestContextHolder() {
    if (!(RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes current)
        || current.getResponse() == null) {
      return null;
    }
    try {
      current.getAttribute(ATTRIBUTE, RequestAttributes.SCOPE_REQUEST);
    } catch (IllegalStateException requestHasEnded) {
      // Work that outlives its request must not touch it: the server reuses it for another client.
      return null;
    }
    HttpServletRequest request = current.getRequest();
    HttpServletResponse response = current.getResponse();
    ServletScope scope = of(request, response);
    if (!scope.endIsWatched().get()) {
      // The request may never reach our filter, as when an earlier one forwards it.
      current.registerDestructionCallback(
          ATTRIBUTE,
          () -> {
            if (!scope.endIsWatched().getAndSet(true)) {
              new RequestEnd(scope, response).afterDispatch(request, true);
              scope.leave();
            }
          },
          RequestAttributes.SCOPE_REQUEST);
    }
    return scope;
  }

  /** Waits for the request's decision at a filter, and returns the refusal or null. */
  @Nullable Decision admit(Exchange exchange, boolean beforeAuthentication) {
    BlockingWaiter waiter = rules.blockingWaiter();
    Decision refusal = waiter.await(exchange.admit(beforeAuthentication, waiter)).orElse(null);
    if (refusal == null) {
      exchange.reportUsage();
    }
    return refusal;
  }

  public ServletScope of(HttpServletRequest request, HttpServletResponse response) {
    if (request.getAttribute(ATTRIBUTE) instanceof ServletScope scope) {
      return scope;
    }
    ServletRequestView view = new ServletRequestView(request, response, controllers, exposed);
    ServletScope scope = new ServletScope(rules.open(view), view, policies);
    request.setAttribute(ATTRIBUTE, scope);
    return scope;
  }
}
