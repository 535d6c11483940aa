package dev.ratelimit.web.servlet;

import dev.ratelimit.support.Futures;
import dev.ratelimit.web.UsagePage;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

/** Serves the usage path, once the limiter's filter has admitted the request. */
public record UsageFilter(ServletExchanges exchanges, RefusalCors cors, UsagePage page)
    implements Filter {

  @Override
  public void doFilter(ServletRequest request, ServletResponse servletResponse, FilterChain chain)
      throws IOException, ServletException {
    HttpServletResponse response = (HttpServletResponse) servletResponse;
    ServletScope scope = exchanges.of((HttpServletRequest) request, response);
    if (!page.isAskedFor(scope.view())) {
      chain.doFilter(request, response);
      return;
    }
    byte[] json = Futures.await(page.read(scope.exchange()));
    cors.addTo((HttpServletRequest) request, response);
    response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    response.setContentType(MediaType.APPLICATION_JSON_VALUE);
    response.setContentLength(json.length);
    response.getOutputStream().write(json);
  }
}
