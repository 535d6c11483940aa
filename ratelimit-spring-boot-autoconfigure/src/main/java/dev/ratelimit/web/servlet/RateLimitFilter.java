package dev.ratelimit.web.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.web.Exchange;
import dev.ratelimit.web.servlet.form.InvalidFormException;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Enforces the policies that have paths. It is registered twice, around Spring Security. */
public final class RateLimitFilter implements Filter {

  private final ServletExchanges exchanges;
  private final RefusalWriter refusals;
  private final boolean beforeSecurity;

  public RateLimitFilter(
      ServletExchanges exchanges, RefusalWriter refusals, boolean beforeSecurity) {
    this.exchanges = exchanges;
    this.refusals = refusals;
    this.beforeSecurity = beforeSecurity;
  }

  @Override
  public void doFilter(
      ServletRequest servletRequest, ServletResponse servletResponse, FilterChain chain)
      throws IOException, ServletException {
    HttpServletRequest request = (HttpServletRequest) servletRequest;
    HttpServletResponse response = (HttpServletResponse) servletResponse;
    ServletScope scope = exchanges.of(request, response);
    scope.enter();
    RequestScope outer = RequestScope.bind(scope);
    try {
      if (request.getDispatcherType() == DispatcherType.ASYNC) {
        resume(scope, request, response, chain);
      } else {
        admit(scope, request, response, chain);
      }
    } finally {
      RequestScope.bind(outer);
      if (beforeSecurity) {
        scope.leave();
      }
    }
  }

  /** If an asynchronous dispatch fails after the response has begun, Jetty tells no listener. */
  private void resume(
      ServletScope scope,
      HttpServletRequest request,
      HttpServletResponse response,
      FilterChain chain)
      throws IOException, ServletException {
    boolean failed = true;
    try {
      scope.reportSharedUsage();
      chain.doFilter(request, response);
      failed = false;
      if (!request.isAsyncStarted() && scope.exchange().account().holdsPermits()) {
        // The server ends the response before it tells its listeners.
        scope.exchange().account().releasePermits().join();
      }
    } finally {
      if (failed && response.isCommitted()) {
        scope.exchange().account().close(response.getStatus()).join();
      }
    }
  }

  private void admit(
      ServletScope scope,
      HttpServletRequest received,
      HttpServletResponse response,
      FilterChain chain)
      throws IOException, ServletException {
    HttpServletRequest request =
        beforeSecurity ? exchanges.parameters().keepingTheBody(received, response) : received;
    if (beforeSecurity) {
      scope.endIsWatched().set(true);
    }
    scope.view().update(request, response);
    Exchange exchange = scope.exchange();
    RequestEnd end = beforeSecurity ? new RequestEnd(scope, response) : null;
    boolean answered = false;
    try {
      Decision refusal =
          exchange.arriveAt(beforeSecurity) ? exchanges.admit(exchange, beforeSecurity) : null;
      if (refusal == null) {
        chain.doFilter(
            request,
            end != null
                ? exchanges
                    .exposedHeaders()
                    .keptIn(end.watchingWrites(), scope.view()::hasSetHeader)
                : response);
        scope.reportSharedUsage();
      } else {
        refusals.write(request, response, new RateLimitExceededException(refusal));
      }
      answered = true;
    } catch (InvalidFormException e) {
      response.sendError(e.getStatusCode().value(), e.getReason());
      answered = true;
    } catch (ServletException | RuntimeException e) {
      exchange.noteFailure(e);
      answered = refusals.writeIfRefusal(request, response, e);
      if (!answered) {
        throw e;
      }
    } finally {
      if (end != null) {
        end.afterDispatch(request, answered);
      }
    }
  }
}
