package dev.ratelimit.web.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.runtime.BlockingWaiter;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.servlet.form.Parameters;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Keeps one {@link Exchange} with each servlet request, across filters, forwards and threads. */
public final class ServletExchanges implements RequestContext.Finder {

  private static final String ATTRIBUTE = ServletExchanges.class.getName();

  /** {@code endIsWatched} says whether something will close the exchange when the request ends. */
  record Bound(Exchange exchange, ServletRequestView view, AtomicBoolean endIsWatched) {}

  private final WebRules rules;
  private final Controllers controllers;
  private final ExposedHeaders exposed;
  private final Parameters parameters;

  public ServletExchanges(WebRules rules, Controllers controllers, Parameters parameters) {
    this.parameters = parameters;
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
  public @Nullable RequestContext current() {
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
    Bound bound = of(request, response);
    if (!bound.endIsWatched.get()) {
      // The request may never reach our filter, as when an earlier one forwards it.
      current.registerDestructionCallback(
          ATTRIBUTE,
          () -> {
            if (!bound.endIsWatched.getAndSet(true)) {
              new RequestEnd(bound.exchange.account(), response).afterDispatch(request, true);
            }
          },
          RequestAttributes.SCOPE_REQUEST);
    }
    return bound.exchange;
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

  /** As {@link #of}, for the filter that closes the exchange. */
  Bound open(HttpServletRequest request, HttpServletResponse response) {
    Bound bound = of(request, response);
    bound.endIsWatched.set(true);
    return bound;
  }

  Bound of(HttpServletRequest request, HttpServletResponse response) {
    if (request.getAttribute(ATTRIBUTE) instanceof Bound bound) {
      return bound;
    }
    ServletRequestView view = new ServletRequestView(request, response, controllers, exposed);
    Bound bound = new Bound(rules.open(view), view, new AtomicBoolean());
    request.setAttribute(ATTRIBUTE, bound);
    return bound;
  }
}
