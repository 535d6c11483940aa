package dev.ratelimit.web.reactive.websocket;

import dev.ratelimit.web.WebRules;
import dev.ratelimit.web.reactive.Origin;
import dev.ratelimit.web.reactive.ReactiveRequest;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.core.Ordered;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.socket.WebSocketHandler;
import org.springframework.web.reactive.socket.WebSocketSession;
import org.springframework.web.reactive.socket.server.support.WebSocketHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Gives a WebSocket its handshake's caller and permits, on a server whose {@link Origin} does not
 * report upgrades.
 */
public record WebSocketAdapter(Supplier<WebSocketHandlerAdapter> standard)
    implements HandlerAdapter, Ordered {

  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }

  @Override
  public boolean supports(Object handler) {
    return handler instanceof WebSocketHandler;
  }

  @Override
  public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
    return Mono.deferContextual(
        context -> {
          ReactiveRequest current = ReactiveRequest.of(context);
          current.account().openForMessages();
          if (current.eventLoop() != null) {
            return standard.get().handle(exchange, handler);
          }
          Sinks.One<WebSocketSession> opened = Sinks.one();
          return standard
              .get()
              .handle(exchange, notifyingOnOpen(opened, (WebSocketHandler) handler, current))
              .doOnSuccess(
                  none ->
                      current.holdUntil(
                          opened
                              .asMono()
                              .timeout(WebRules.SOCKET_OPEN_TIMEOUT)
                              .flatMap(WebSocketSession::closeStatus)));
        });
  }

  private static WebSocketHandler notifyingOnOpen(
      Sinks.One<WebSocketSession> opened, WebSocketHandler handler, ReactiveRequest request) {
    return new WebSocketHandler() {
      @Override
      public List<String> getSubProtocols() {
        return handler.getSubProtocols();
      }

      @Override
      public Mono<Void> handle(WebSocketSession session) {
        opened.emitValue(session, Sinks.EmitFailureHandler.FAIL_FAST);
        return handler.handle(new ScopedSession(session, request));
      }
    };
  }
}
