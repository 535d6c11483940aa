package dev.ratelimit.web.servlet.websocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.testing.App;
import jakarta.websocket.server.ServerEndpoint;
import org.junit.jupiter.api.Test;

class ServerEndpointsTest {

  @ServerEndpoint("/chat/{room}")
  static class Chat {}

  @Test
  void aConcurrencyLimitOnAJakartaEndpointStopsStartUpUnlessItIsLeftOut() {
    String limit = "ratelimit.tiers.free: 2 concurrent\n";

    assertThatThrownBy(() -> App.start(limit, Chat.class))
        .hasMessageContainingAll("/chat/{room}", "exclude-paths");
    try (App app =
        App.start(limit + "ratelimit.policies.plan.exclude-paths: /chat/**", Chat.class)) {
      assertThat(app.context().isRunning()).isTrue();
    }
  }
}
