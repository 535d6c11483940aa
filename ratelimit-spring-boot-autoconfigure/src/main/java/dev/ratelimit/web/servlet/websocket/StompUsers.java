package dev.ratelimit.web.servlet.websocket;

import dev.ratelimit.threads.RequestScope;
import java.security.Principal;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.MessageHandler;
import org.springframework.messaging.simp.SimpMessageHeaderAccessor;
import org.springframework.messaging.support.ExecutorChannelInterceptor;
import org.springframework.messaging.support.ExecutorSubscribableChannel;

/**
 * Counts a STOMP message for its own user, who may have signed in with the CONNECT frame and not
 * the handshake.
 */
public final class StompUsers implements BeanPostProcessor {

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof ExecutorSubscribableChannel channel
        && name.equals("clientInboundChannel")) {
      channel.addInterceptor(
          new ExecutorChannelInterceptor() {
            /**
             * The code that bound the socket's request to this thread restores the previous
             * binding.
             */
            @Override
            public Message<?> beforeHandle(
                Message<?> message, MessageChannel from, MessageHandler handler) {
              RequestScope socket = RequestScope.CURRENT.get();
              Principal user = SimpMessageHeaderAccessor.getUser(message.getHeaders());
              if (socket != null && user != null) {
                RequestScope.bind(socket.withUser(user));
              }
              return message;
            }
          });
    }
    return bean;
  }
}
