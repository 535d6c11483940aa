package dev.ratelimit.web.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Decision;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.security.Principal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.springframework.core.env.Environment;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The leaky bucket over HTTP, in real time. */
class SmoothingTest {

  @RestController
  static class Api {
    private static final Queue<Long> handledAtNanos = new ConcurrentLinkedQueue<>();

    @GetMapping("/smooth")
    String smooth(Principal user) {
      handledAtNanos.add(System.nanoTime());
      return user.getName();
    }
  }

  @Test
  void handlersAcrossTheFleetSeeAnEvenRate() {
    String settings =
        "ratelimit.policies.p: { paths: /smooth, limits: 5/s queue 20, count-status: 401 }";
    String prefix = RedisServer.freshPrefix();
    try (App a = App.onRedis(RedisServer.shared().port(), prefix, settings, Api.class);
        App b = App.onRedis(RedisServer.shared().port(), prefix, settings, Api.class)) {
      long start = System.nanoTime();
      assertThat(
              Concurrently.run(
                  10,
                  10,
                  i -> (i % 2 == 0 ? a : b).send("/smooth", App.basic("user", "secret")).body()))
          .containsOnly("user");
      List<Long> times = Api.handledAtNanos.stream().sorted().toList();
      for (int i = 0; i < 10; i++) {
        assertThat(times.get(i) - start).isGreaterThanOrEqualTo(i * 200_000_000L);
      }
    }
  }

  @Test
  void aThousandWaitingRequestsLeaveTheServerFree() throws IOException {
    String settings =
        """
        server.tomcat: { threads.max: 20, accept-count: 2000 }
        ratelimit.max-waiting: 1010
        ratelimit.policies.p: { paths: /slow, key: "param:caller", limits: 1/10min queue 5 }
        """;
    List<Socket> clients = new ArrayList<>();
    try (App app = App.start(settings, App.Anything.class)) {
      int port =
          app.bean(Environment.class).getRequiredProperty("local.server.port", Integer.class);
      for (int i = 0; i < 1_200; i++) {
        clients.add(new Socket(InetAddress.getLoopbackAddress(), port));
        clients
            .get(i)
            .getOutputStream()
            .write(("GET /slow?caller=" + i / 6 + " HTTP/1.1\r\nHost: a\r\n\r\n").getBytes(UTF_8));
      }
      await()
          .atMost(Duration.ofSeconds(30))
          .until(() -> app.bean(Engine.class).waits().size() == 1_000);
      assertThat(app.statuses(50, "/unlimited")).containsOnly(200);
      assertThat(app.send("/slow?caller=0").status()).as("a full queue").isEqualTo(429);

      app.bean(Engine.class).waits().close();
    } finally {
      for (Socket client : clients) {
        client.close();
      }
    }
  }

  @Test
  void oneCallerCannotTakeEveryWaitingPlace() {
    try (App app =
        App.start("ratelimit.max-waiting: 4\nratelimit.policies.p.limits: 1/min queue 20")) {
      Function<String, Decision> call = caller -> app.limiter().tryAcquire("p", caller);
      for (String caller : List.of("greedy", "other", "third")) {
        assertThat(call.apply(caller).allowed()).isTrue();
      }
      List<String> waiters = List.of("greedy", "greedy", "other", "third");
      for (int i = 0; i < waiters.size(); i++) {
        String caller = waiters.get(i);
        int waiting = i + 1;
        new Thread(() -> app.limiter().tryAcquire("p", caller)).start();
        await().until(() -> app.bean(Engine.class).waits().size() == waiting);
        if (waiting >= 2) {
          assertThat(call.apply("greedy").allowed()).isFalse();
        }
      }
      app.bean(Engine.class).waits().close();
    }
  }
}
