package dev.ratelimit.web.servlet.websocket;

import dev.ratelimit.threads.RequestScope;
import java.util.concurrent.CompletableFuture;
import org.springframework.web.socket.CloseStatus;
import org.springframework.web.socket.WebSocketHandler;
import org.springframework.web.socket.WebSocketMessage;
import org.springframework.web.socket.WebSocketSession;
import org.springframework.web.socket.handler.WebSocketHandlerDecorator;

/**
 * Runs one socket's handler on behalf of its handshake, and tells when the socket opens and closes.
 */
final class ScopedWebSocketHandler extends WebSocketHandlerDecorator {

  private interface Callback {
    void run() throws Exception;
  }

  private final RequestScope scope;
  private final CompletableFuture<Void> opened;
  private final CompletableFuture<Void> closed;

  ScopedWebSocketHandler(
      WebSocketHandler handler,
      RequestScope scope,
      CompletableFuture<Void> opened,
      CompletableFuture<Void> closed) {
    super(handler);
    this.scope = scope;
    this.opened = opened;
    this.closed = closed;
  }

  @Override
  public void afterConnectionEstablished(WebSocketSession session) throws Exception {
    opened.complete(null);
    inScope(() -> super.afterConnectionEstablished(session));
  }

  @Override
  public void handleMessage(WebSocketSession session, WebSocketMessage<?> message)
      throws Exception {
    inScope(() -> super.handleMessage(session, message));
  }

  @Override
  public void afterConnectionClosed(WebSocketSession session, CloseStatus status) throws Exception {
    closed.complete(null);
    inScope(() -> super.afterConnectionClosed(session, status));
  }

  private void inScope(Callback callback) throws Exception {
    RequestScope.call(
        scope,
        () -> {
          callback.run();
          return true;
        });
  }
}
