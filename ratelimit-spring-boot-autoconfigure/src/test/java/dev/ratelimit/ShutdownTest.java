package dev.ratelimit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.engine.WaitQueue;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Stack.Both
@Tag("slow")
class ShutdownTest {
  private static final int CALLERS = 80;
  private static final int WAITING = 2_000;

  /** No slot comes, and the server does not give up, in the time that the test may take. */
  private static final String SETTINGS =
      """
      server.shutdown: graceful
      server.tomcat.accept-count: 2000
      spring.lifecycle.timeout-per-shutdown-phase: 2m
      ratelimit.max-waiting: 2100
      ratelimit.policies.paced: { paths: /**, key: "header:X-Id", limits: 30/hour queue 30 }
      """;

  @Test
  void everyWaitingRequestIsToldToTryAgain() throws IOException {
    List<Socket> clients = new ArrayList<>();
    try {
      try (App app = App.onRedis(SETTINGS, App.Anything.class)) {
        for (int i = 0; i < CALLERS; i++) {
          assertThat(app.send("/", "X-Id", "caller-" + i).status()).isEqualTo(200);
        }
        for (int i = 0; i < WAITING; i++) {
          clients.add(app.open("/", "X-Id", "caller-" + i % CALLERS));
        }
        WaitQueue queue = app.bean(Engine.class).waits();
        await().atMost(Duration.ofMinutes(1)).until(() -> queue.size() == WAITING);
      }

      for (Socket client : clients) {
        client.setSoTimeout(30_000);
        // Only the head is read, since the server may leave an answered connection open.
        Scanner response = new Scanner(client.getInputStream(), UTF_8).useDelimiter("\r\n\r\n");
        assertThat(response.next() + "\r\n")
            .startsWith("HTTP/1.1 503")
            .containsIgnoringCase("Retry-After: 1\r\n");
      }
    } finally {
      for (Socket client : clients) {
        client.close();
      }
    }
  }
}
