package dev.ratelimit.web.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.web.response.RateLimitHeaders;
import dev.ratelimit.web.response.Refusals;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes the response to a refused request, whoever refused it. */
public final class RefusalWriter {

  private final ServletExchanges exchanges;
  private final Controllers controllers;
  private final RefusalCors cors;
  private final RejectionHandler bodies;

  public RefusalWriter(
      ServletExchanges exchanges,
      Controllers controllers,
      RefusalCors cors,
      RejectionHandler bodies) {
    this.exchanges = exchanges;
    this.controllers = controllers;
    this.cors = cors;
    this.bodies = bodies;
  }

  /** Answers if the failure is a refusal or is caused by one, and the response has not begun. */
  public boolean writeIfRefusal(
      HttpServletRequest request, HttpServletResponse response, Throwable failure)
      throws IOException {
    RateLimitExceededException refusal = Refusals.behind(failure);
    if (refusal == null || response.isCommitted()) {
      return false;
    }
    write(request, response, refusal);
    return true;
  }

  void write(
      HttpServletRequest request, HttpServletResponse response, RateLimitExceededException refusal)
      throws IOException {
    ServletScope scope = exchanges.of(request, response);
    scope.exchange().account().refundRefused().join();

    Decision decision = refusal.decision();
    startOver(response);
    response.setStatus(RateLimitHeaders.status(decision).value());
    cors.addTo(request, response);
    scope.exchange().writeHeaders(decision);
    if (!controllers.answer(request, new SingleValuedHeaders(response), refusal)) {
      RejectionHandler.Body body = bodies.body(decision, scope.view());
      byte[] bytes = body.text().getBytes(UTF_8);
      response.setContentType(body.contentType());
      if (body.contentType().startsWith("text/")) {
        response.setCharacterEncoding(UTF_8.name());
      }
      response.setContentLength(bytes.length);
      response.getOutputStream().write(bytes);
    }
  }

  /** Drops what a handler has begun, but keeps headers such as cookies and Security's. */
  private static void startOver(HttpServletResponse response) {
    Map<String, List<String>> kept = new LinkedHashMap<>();
    for (String name : response.getHeaderNames()) {
      if (Refusals.keepsHeader(name)) {
        kept.put(name, List.copyOf(response.getHeaders(name)));
      }
    }
    response.reset();
    kept.forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
  }

  /**
   * An exception handler that sets {@code Retry-After} itself replaces ours, and adds no second.
   */
  private final class SingleValuedHeaders extends HttpServletResponseWrapper {

    SingleValuedHeaders(HttpServletResponse response) {
      super(response);
    }

    @Override
    public void addHeader(String name, String value) {
      if (exchanges.exposedHeaders().includes(name)) {
        setHeader(name, value);
      } else {
        super.addHeader(name, value);
      }
    }
  }
}
