package dev.ratelimit.web.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.ClientRequest;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.runtime.EngineListener;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.RedisServer;
import dev.ratelimit.testing.Stack;
import dev.ratelimit.threads.ReactorBridge;
import dev.ratelimit.threads.Workers;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.WebFilter;

/** The limiter's threads when decisions wait, hang, or are left by their clients. */
@Stack.WebFluxOnly
class BusyThreadsTest {

  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** Holds each decision with the header X-Hang until it is let go. */
  static class Gate implements CallerResolver {
    final Semaphore entered = new Semaphore(0);
    final CompletableFuture<Void> open = new CompletableFuture<>();

    final Semaphore cancelled = new Semaphore(0);

    @Override
    public Optional<Caller> resolve(ClientRequest request) {
      if (request.header("X-Hang") != null) {
        entered.release();
        open.join();
      }
      return Optional.of(new Caller("acme", null));
    }

    @Bean
    @Order(-200)
    WebFilter watcher() {
      return (exchange, chain) -> chain.filter(exchange).doOnCancel(cancelled::release);
    }
  }

  static class OneThread {

    @Bean
    @Primary
    ReactorBridge oneThread(EngineListener meters) {
      return new ReactorBridge(new Workers("one-", 1, 1), meters);
    }
  }

  @Test
  void aFullQueueRefusesWith503AndRequestsWithoutAPolicyPass() throws IOException {
    String settings =
        "ratelimit.policies.p: { paths: /**, exclude-paths: /elsewhere, limits: 9/day }";
    try (App app = App.start(settings, App.Anything.class, Gate.class, OneThread.class);
        Socket hanging = app.open("/limited", "X-Hang", "1")) {
      Gate gate = app.bean(Gate.class);
      await().atMost(PATIENCE).until(gate.entered::tryAcquire);
      CompletableFuture<App.Reply> first =
          CompletableFuture.supplyAsync(() -> app.send("/limited"));
      CompletableFuture<App.Reply> second =
          CompletableFuture.supplyAsync(() -> app.send("/limited"));

      App.Reply refused = first.applyToEither(second, reply -> reply).join();
      assertThat(refused.status()).isEqualTo(503);
      assertThat(refused.header("Retry-After")).isEqualTo("1");
      assertThat(refused.body()).contains("temporary-reduced-capacity");
      assertThat(app.bean(ReactiveRateLimiter.class).tryAcquire("p", "b").block().allowed())
          .as("code needs no resolver")
          .isTrue();
      assertThat(app.bean(MeterRegistry.class).get("ratelimit.overloads").counter().count())
          .isEqualTo(1);
      assertThat(app.send("/elsewhere").status()).isEqualTo(200);
      assertThat(app.send("/actuator/health").status()).isEqualTo(200);

      gate.open.complete(null);
      assertThat(List.of(first.join().status(), second.join().status()))
          .containsExactlyInAnyOrder(200, 503);
      assertThat(app.send("/limited").remaining()).isEqualTo(6);
    }
  }

  @Test
  void aPermitThatIsGrantedAfterItsClientHasLeftComesBack() throws IOException {
    String settings = "ratelimit.policies.p: { paths: /**, limits: '1 concurrent, 9/day' }";
    try (App app = App.start(settings, App.FrozenTime.class, App.Anything.class, Gate.class)) {
      Gate gate = app.bean(Gate.class);
      try (Socket client = app.open("/", "X-Hang", "1")) {
        await().atMost(PATIENCE).until(gate.entered::tryAcquire);
      }
      await().atMost(PATIENCE).until(gate.cancelled::tryAcquire);
      gate.open.complete(null);
      Policy policy = app.bean(PolicyRegistry.class).named("p");
      await().atMost(PATIENCE).until(() -> policy.total(true) == 1);
      await().atMost(PATIENCE).until(() -> app.limiter().peek("p", "acme").allowed());
    }
  }

  @Test
  void requestsThatWaitForASlotHoldNoThreadAndLeaveWithTheirClients() throws IOException {
    String settings =
        """
        ratelimit.policies:
          slow: { paths: /slow, limits: 1/10min queue 5 }
          other: { paths: /other, limits: 9/day }
        """;
    List<Socket> clients = new ArrayList<>();
    try (App app = App.start(settings, App.Anything.class, OneThread.class)) {
      app.send("/slow");
      for (int i = 1; i <= 5; i++) {
        int waiting = i;
        clients.add(app.open("/slow"));
        await().atMost(PATIENCE).until(() -> app.bean(Engine.class).waits().size() == waiting);
      }
      assertThat(app.send("/slow").status()).isEqualTo(429);
      assertThat(app.send("/other").status()).isEqualTo(200);
      for (Socket client : clients) {
        client.close();
      }
      await().atMost(PATIENCE).until(() -> app.bean(Engine.class).waits().size() == 0);
    } finally {
      for (Socket client : clients) {
        client.close();
      }
    }
  }

  @Test
  void concurrentRequestsAreCountedExactly() {
    try (App app =
        App.onRedis("ratelimit.tiers.free: 100/day, 500 concurrent", App.Anything.class)) {
      assertThat(Concurrently.run(400, 50, i -> app.send("/").status()))
          .containsOnly(200, 429)
          .filteredOn(status -> status == 200)
          .hasSize(100);
    }
  }

  @Test
  void withoutRedisTheFailurePolicyDecidesAndNoLoopWaits() {
    try (RedisServer absent = new RedisServer();
        App app =
            App.onRedis(
                absent.port(),
                "a",
                "ratelimit.tiers.free: 2/day, 9 concurrent",
                App.Anything.class)) {
      assertThat(app.statuses(3, "/")).containsExactly(200, 200, 429);
    }
  }

  @Test
  void actuatorsOwnPortIsNotLimited() {
    String settings =
        "ratelimit.tiers.free: 1/day\nmanagement.server: { port: 0, address: 127.0.0.1 }";
    try (App app = App.start(settings, App.Anything.class)) {
      assertThat(app.statuses(2, "/")).containsExactly(200, 429);
      assertThat(
              WebClient.create(
                      "http://127.0.0.1:"
                          + app.bean(Environment.class).getProperty("local.management.port"))
                  .get()
                  .uri("/actuator/health")
                  .retrieve()
                  .bodyToMono(String.class)
                  .block())
          .contains("UP");
    }
  }
}
