package dev.ratelimit.callers

import dev.ratelimit.RateLimitExceededException
import dev.ratelimit.RateLimited
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication.Type
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Configuration
import org.springframework.stereotype.Service
import org.springframework.web.reactive.handler.SimpleUrlHandlerMapping
import org.springframework.web.reactive.socket.WebSocketHandler
import org.springframework.web.socket.TextMessage
import org.springframework.web.socket.WebSocketSession
import org.springframework.web.socket.config.annotation.EnableWebSocket
import org.springframework.web.socket.config.annotation.WebSocketConfigurer
import org.springframework.web.socket.config.annotation.WebSocketHandlerRegistry
import org.springframework.web.socket.handler.TextWebSocketHandler
import reactor.core.publisher.Mono

/** Each message costs the caller's plan 1. */
@Service
class Messages {
  @RateLimited fun charge(): Mono<String> = Mono.just("done")
}

private fun Messages.answer(): Mono<String> =
  charge().onErrorReturn(RateLimitExceededException::class.java, "refused")

@Configuration
@EnableWebSocket
@ConditionalOnWebApplication(type = Type.SERVLET)
class ServletSockets(private val messages: Messages) : WebSocketConfigurer {
  override fun registerWebSocketHandlers(registry: WebSocketHandlerRegistry) {
    val handler =
      object : TextWebSocketHandler() {
        override fun handleTextMessage(session: WebSocketSession, message: TextMessage) =
          session.sendMessage(TextMessage(messages.answer().block()!!))
      }
    registry.addHandler(handler, "/sockets/plain")
    registry.addHandler(handler, "/sockets/sockjs").withSockJS()
  }
}

@Configuration
@ConditionalOnWebApplication(type = Type.REACTIVE)
class ReactiveSockets {
  @Bean
  fun sockets(messages: Messages): SimpleUrlHandlerMapping {
    val handler = WebSocketHandler { session ->
      session.send(session.receive().concatMap { messages.answer() }.map(session::textMessage))
    }
    return SimpleUrlHandlerMapping(mapOf("/sockets/plain" to handler), -1)
  }
}
