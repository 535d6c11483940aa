package dev.ratelimit.web.servlet.websocket;

import dev.ratelimit.engine.request.RequestAccount;
import dev.ratelimit.threads.RequestScope;
import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.servlet.ServletExchanges;
import dev.ratelimit.web.servlet.ServletScope;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.HttpRequestHandler;
import org.springframework.web.servlet.HandlerAdapter;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.socket.WebSocketHandler;
import org.springframework.web.socket.server.support.WebSocketHttpRequestHandler;
import org.springframework.web.socket.sockjs.support.SockJsHttpRequestHandler;

/**
 * Runs the handshakes of Spring's WebSocket, STOMP and SockJS endpoints. A socket holds its
 * handshake's permits until it closes, and its messages are handled on behalf of that caller.
 */
public final class WebSocketAdapter implements HandlerAdapter, Ordered {

  private final ServletExchanges exchanges;

  public WebSocketAdapter(ServletExchanges exchanges) {
    this.exchanges = exchanges;
  }

  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE - 1;
  }

  @Override
  public boolean supports(Object handler) {
    return (handler instanceof WebSocketHttpRequestHandler
            || handler instanceof SockJsHttpRequestHandler)
        // A copy would lose what the application's own subclass adds.
        && handler.getClass().getPackageName().startsWith("org.springframework.web.socket.");
  }

  @Override
  public @Nullable ModelAndView handle(
      HttpServletRequest request, HttpServletResponse response, Object handler)
      throws ServletException, IOException {
    ServletScope scope = exchanges.of(request, response);
    RequestAccount account = scope.exchange().account();
    account.openForMessages();
    CompletableFuture<Void> opened = new CompletableFuture<>();
    CompletableFuture<Void> closed = new CompletableFuture<>();
    RequestScope shared = scope.share();
    copyOf(handler, messages -> new ScopedWebSocketHandler(messages, shared, opened, closed))
        .handleRequest(request, response);
    if (response.getStatus() == HttpServletResponse.SC_SWITCHING_PROTOCOLS) {
      Runnable release = account.keepPermits();
      var unused =
          opened
              .orTimeout(WebRules.SOCKET_OPEN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
              .thenCompose(open -> closed)
              .whenComplete((done, failure) -> release.run());
    }
    return null;
  }

  /** Spring 6 still declares this. */
  public long getLastModified(HttpServletRequest request, Object handler) {
    return -1;
  }

  /** Copies a request handler, because its message handler can be set only in the constructor. */
  private static HttpRequestHandler copyOf(
      Object handler, UnaryOperator<WebSocketHandler> decorator) {
    if (handler instanceof SockJsHttpRequestHandler sockJs) {
      return new SockJsHttpRequestHandler(
          sockJs.getSockJsService(), decorator.apply(sockJs.getWebSocketHandler()));
    }
    WebSocketHttpRequestHandler original = (WebSocketHttpRequestHandler) handler;
    WebSocketHttpRequestHandler copy =
        new WebSocketHttpRequestHandler(
            decorator.apply(original.getWebSocketHandler()), original.getHandshakeHandler());
    copy.setHandshakeInterceptors(original.getHandshakeInterceptors());
    return copy;
  }
}
