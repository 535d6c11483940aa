package dev.ratelimit.callers

import dev.ratelimit.RateLimitExceededException
import dev.ratelimit.RateLimited
import java.security.Principal
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.springframework.context.annotation.Configuration
import org.springframework.context.annotation.Profile
import org.springframework.messaging.Message
import org.springframework.messaging.MessageChannel
import org.springframework.messaging.handler.annotation.MessageExceptionHandler
import org.springframework.messaging.simp.annotation.SubscribeMapping
import org.springframework.messaging.simp.config.ChannelRegistration
import org.springframework.messaging.simp.stomp.StompHeaderAccessor
import org.springframework.messaging.support.ChannelInterceptor
import org.springframework.messaging.support.MessageHeaderAccessor
import org.springframework.stereotype.Controller
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker
import org.springframework.web.socket.config.annotation.StompEndpointRegistry
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer

private val outcomes = LinkedBlockingQueue<String>()

/** A user signs in with the CONNECT frame's `login`. */
@Profile("stomp")
@Configuration
@EnableWebSocketMessageBroker
class Broker : WebSocketMessageBrokerConfigurer {
  override fun registerStompEndpoints(registry: StompEndpointRegistry) {
    registry.addEndpoint("/stomp")
  }

  override fun configureClientInboundChannel(registration: ChannelRegistration) {
    registration.interceptors(
      object : ChannelInterceptor {
        override fun preSend(message: Message<*>, channel: MessageChannel): Message<*> {
          val frame = MessageHeaderAccessor.getAccessor(message, StompHeaderAccessor::class.java)
          frame?.login?.let { name -> frame.user = Principal { name } }
          return message
        }
      }
    )
  }
}

@Profile("stomp")
@Controller
class StompController {
  @RateLimited
  @SubscribeMapping("/news")
  fun news() {
    outcomes.add("done")
  }

  @MessageExceptionHandler(RateLimitExceededException::class)
  fun refused() {
    outcomes.add("refused")
  }
}

@Tag("tomcat")
class StompTest {

  @Test
  fun `messages are counted for the user of the CONNECT frame`() {
    Node(Stack.MVC, false, "spring.profiles.active=stomp", "spring.task.execution.mode=force")
      .use { node ->
        for (user in listOf("ann", "bob")) {
          assertThat(subscribe(node.open("/stomp", ""), user))
            .containsExactly("done", "done", "refused")
        }
      }
  }

  @Test
  fun `a message needs no second permit of the plan that its socket holds`() {
    Node(
        Stack.MVC,
        false,
        "spring.profiles.active=stomp",
        "spring.task.execution.mode=force",
        "ratelimit.policies.plan.paths=/stomp",
        "ratelimit.tiers.free=3/hour, 1 concurrent",
      )
      .use { node ->
        assertThat(subscribe(node.open("/stomp", "acme"), "ann"))
          .containsExactly("done", "done", "refused")
      }
  }

  private fun subscribe(socket: Socket, user: String): List<String?> {
    assertThat(socket.ask("CONNECT\naccept-version:1.2\nlogin:$user\n\n\u0000"))
      .startsWith("CONNECTED")
    return List(3) {
      socket.connection.sendText("SUBSCRIBE\nid:$it\ndestination:/news\n\n\u0000", true).join()
      outcomes.poll(20, TimeUnit.SECONDS)
    }
  }
}
