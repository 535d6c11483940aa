package dev.ratelimit.web.servlet;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.web.Exchange;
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
    ServletExchanges.Bound bound = exchanges.of(request, response);
    bound.view().update(request, response);
    Exchange exchange = bound.exchange();
    boolean answered = false;
    try {
      Decision refusal = beforeSecurity ? exchange.admitAttempt() : exchange.admit();
      if (refusal == null) {
        chain.doFilter(
            request,
            beforeSecurity
                ? exchanges.exposedHeaders().keptIn(response, bound.view()::hasSetHeader)
                : response);
      } else {
        refusals.write(request, response, new RateLimitExceededException(refusal));
      }
      answered = true;
    } catch (ServletException | RuntimeException e) {
      answered = refusals.writeIfRefusal(request, response, e);
      if (!answered) {
        throw e;
      }
    } finally {
      if (beforeSecurity) {
        RequestEnd.closeTab(exchange.tab(), request, response, answered);
      }
    }
  }
}
