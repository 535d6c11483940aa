package dev.ratelimit.web.servlet;

import dev.ratelimit.engine.Requester;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.WebRules;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** Keeps one {@link Exchange} with each servlet request, across filters, forwards and threads. */
public final class ServletExchanges implements Requester.Finder {

  private static final String ATTRIBUTE = ServletExchanges.class.getName();

  record Bound(Exchange exchange, ServletRequestView view) {}

  private final WebRules rules;
  private final Controllers controllers;
  private final ExposedHeaders exposed;

  public ServletExchanges(WebRules rules, Controllers controllers) {
    this.rules = rules;
    this.controllers = controllers;
    this.exposed = new ExposedHeaders(rules.headers().names());
  }

  ExposedHeaders exposedHeaders() {
    return exposed;
  }

  @Override
  public @Nullable Requester current() {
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
    return of(current.getRequest(), current.getResponse()).exchange;
  }

  Bound of(HttpServletRequest request, HttpServletResponse response) {
    if (request.getAttribute(ATTRIBUTE) instanceof Bound bound) {
      return bound;
    }
    ServletRequestView view = new ServletRequestView(request, response, controllers, exposed);
    Bound bound = new Bound(rules.open(view), view);
    request.setAttribute(ATTRIBUTE, bound);
    return bound;
  }
}
