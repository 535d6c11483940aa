package dev.ratelimit.web.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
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
    if (servletRequest.getDispatcherType() == DispatcherType.ASYNC) {
      resume((HttpServletRequest) servletRequest, (HttpServletResponse) servletResponse, chain);
    } else {
      admit((HttpServletRequest) servletRequest, (HttpServletResponse) servletResponse, chain);
    }
  }

  /** If an asynchronous dispatch fails after the response has begun, Jetty tells no listener. */
  private void resume(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    boolean failed = true;
    try {
      chain.doFilter(request, response);
      failed = false;
    } finally {
      if (failed && response.isCommitted()) {
        exchanges.of(request, response).exchange().account().close(response.getStatus()).join();
      }
    }
  }

  private void admit(HttpServletRequest received, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    HttpServletRequest request =
        beforeSecurity ? exchanges.parameters().keepingTheBody(received, response) : received;
    ServletExchanges.Bound bound =
        beforeSecurity ? exchanges.open(request, response) : exchanges.of(request, response);
    bound.view().update(request, response);
    Exchange exchange = bound.exchange();
    RequestEnd end = beforeSecurity ? new RequestEnd(exchange.account(), response) : null;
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
                    .keptIn(end.watchingWrites(), bound.view()::hasSetHeader)
                : response);
      } else {
        refusals.write(request, response, new RateLimitExceededException(refusal));
      }
      answered = true;
    } catch (InvalidFormException e) {
      response.sendError(e.getStatusCode().value(), e.getReason());
      answered = true;
    } catch (ServletException | RuntimeException e) {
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
