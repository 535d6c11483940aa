package dev.ratelimit.web.servlet;

import jakarta.servlet.ServletException;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.DefaultCorsProcessor;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.util.ServletRequestPathUtils;

/** Gives a refusal the CORS headers that the request would have got further on. */
public final class RefusalCors {
  private static final Log log = LogFactory.getLog(RefusalCors.class);

  private final Supplier<CorsFilters> filters;
  private final Controllers controllers;

  /** Looks the filters up at the first refusal: Spring Security's are built after ours. */
  public RefusalCors(ApplicationContext context, Controllers controllers) {
    this.filters = SingletonSupplier.of(() -> new CorsFilters(context));
    this.controllers = controllers;
  }

  void addTo(HttpServletRequest request, HttpServletResponse response) throws IOException {
    if (request.getHeader(HttpHeaders.ORIGIN) == null
        || response.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN)) {
      return;
    }
    HttpServletRequest scratch = new ScratchAttributes(request);
    HeadersOnly headers = new HeadersOnly(response);
    try {
      ServletRequestPathUtils.parseAndCache(scratch);
      // A CorsFilter does not tell its settings, so it is run.
      for (CorsFilter filter : filters.get().of(scratch)) {
        filter.doFilter(scratch, headers, (passedRequest, passedResponse) -> {});
        if (headers.rejected || response.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN)) {
          return;
        }
      }
      new DefaultCorsProcessor().processRequest(controllers.cors(request), request, headers);
    } catch (ServletException | RuntimeException e) {
      // Such as a malformed origin or path, which must not turn the refusal into a 500.
      log.debug("A refusal goes without CORS headers", e);
    }
  }

  /** Drops the 403 that CORS processing writes for a foreign origin. */
  private static final class HeadersOnly extends HttpServletResponseWrapper {
    private boolean rejected;

    HeadersOnly(HttpServletResponse response) {
      super(response);
    }

    @Override
    public void setStatus(int status) {
      rejected = true;
    }

    @Override
    public void flushBuffer() {}

    @Override
    public ServletOutputStream getOutputStream() {
      return new ServletOutputStream() {
        @Override
        public void write(int b) {}

        @Override
        public boolean isReady() {
          return true;
        }

        @Override
        public void setWriteListener(WriteListener listener) {}
      };
    }
  }
}
