package dev.ratelimit.web.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A permit is held until the work really ends, however it ends. */
class ConcurrencyTest {

  private static final String SETTINGS =
      """
      ratelimit.policies:
        path: { paths: /path/**, key: global, limits: 1 concurrent }
        method: { key: global, limits: 1 concurrent }
      """;

  static class Jobs {
    @Async
    @RateLimited(policy = "method")
    void inBackground(CompletableFuture<String> work) {
      work.join();
    }

    @Async("stalled")
    @RateLimited(policy = "method")
    CompletableFuture<String> neverStarted() {
      return CompletableFuture.completedFuture("done");
    }

    @RateLimited(policy = "method")
    CompletableFuture<String> later(CompletableFuture<String> work) {
      return work;
    }

    @RateLimited(policy = "method")
    Mono<String> reactive(Mono<String> work) {
      return work;
    }
  }

  @EnableAsync
  @RestController
  static class Api {
    private final BlockingQueue<CompletableFuture<String>> started = new LinkedBlockingQueue<>();

    @GetMapping({"/path/sync", "/sync"})
    @RateLimited(policy = "method")
    String sync() {
      return start().join();
    }

    @GetMapping({"/path/future", "/future"})
    @RateLimited(policy = "method")
    CompletableFuture<String> future() {
      return start();
    }

    @GetMapping({"/path/callable", "/callable"})
    @RateLimited(policy = "method")
    Callable<String> callable() {
      return () -> start().join();
    }

    @GetMapping({"/path/mono", "/mono"})
    @RateLimited(policy = "method")
    Mono<String> mono() {
      return Mono.fromFuture(this::start);
    }

    @GetMapping("/path/stream")
    @RateLimited(policy = "method")
    Flux<Long> stream() {
      return Flux.interval(Duration.ofMillis(10)).onBackpressureDrop();
    }

    @GetMapping("/path/never")
    @RateLimited(policy = "method")
    DeferredResult<String> never() {
      return new DeferredResult<>(1L);
    }

    @Bean(defaultCandidate = false)
    static Executor stalled() {
      return task -> {};
    }

    CompletableFuture<String> nextStarted() throws InterruptedException {
      return started.poll(20, TimeUnit.SECONDS);
    }

    private CompletableFuture<String> start() {
      CompletableFuture<String> work = new CompletableFuture<>();
      started.add(work);
      return work;
    }
  }

  @AutoClose
  private static final App app =
      App.onRedis(SETTINGS + "logging.level.org.apache.catalina: 'off'", Api.class, Jobs.class);

  @AfterEach
  void everyPermitComesBack() {
    await().pollInterval(Duration.ofMillis(10)).until(() -> isFree("path") && isFree("method"));
  }

  @ParameterizedTest
  @CsvSource({
    "/path/sync, false",
    "/path/sync, true",
    "/sync, false",
    "/path/future, false",
    "/future, true",
    "/path/callable, true",
    "/callable, false",
    "/mono, false",
    "/path/mono, true"
  })
  void aSecondRequestIsRefusedWhileTheFirstWorks(String path, boolean fails)
      throws InterruptedException {
    CompletableFuture<App.Reply> first =
        CompletableFuture.supplyAsync(() -> app.send(path), task -> new Thread(task).start());
    CompletableFuture<String> work = app.bean(Api.class).nextStarted();
    App.Reply second = app.send(path);
    assertThat(second.status()).isEqualTo(429);
    assertThat(second.header("Retry-After")).isEqualTo("1");
    assertThat(
            fails ? work.completeExceptionally(new IllegalStateException()) : work.complete("done"))
        .isTrue();
    assertThat(first.join().status()).isEqualTo(fails ? 500 : 200);
  }

  @Test
  void aTimeoutEndsARequest() {
    assertThat(app.send("/path/never").status()).isEqualTo(503);
  }

  @Test
  void aClientThatLeavesEndsAStream() throws IOException {
    int port = app.bean(Environment.class).getRequiredProperty("local.server.port", Integer.class);
    try (Socket client = new Socket(InetAddress.getLoopbackAddress(), port)) {
      client
          .getOutputStream()
          .write(
              "GET /path/stream HTTP/1.1\r\nHost: a\r\nAccept: text/event-stream\r\n\r\n"
                  .getBytes(UTF_8));
      assertThat(new String(client.getInputStream().readNBytes(12), UTF_8))
          .isEqualTo("HTTP/1.1 200");
      assertThat(List.of(isFree("path"), isFree("method"))).containsOnly(false);
    }
  }

  @Test
  void workOutsideOfARequestHoldsItsPermitUntilItEnds() {
    Jobs jobs = app.bean(Jobs.class);
    List<Consumer<CompletableFuture<String>>> starts =
        List.of(
            jobs::inBackground,
            work -> assertThat(jobs.later(work)).isNotDone(),
            work -> jobs.reactive(Mono.fromFuture(work)).subscribe());
    for (Consumer<CompletableFuture<String>> start : starts) {
      CompletableFuture<String> work = new CompletableFuture<>();
      start.accept(work);
      assertThat(isFree("method")).isFalse();
      work.complete("done");
      everyPermitComesBack();
    }
    jobs.reactive(Mono.never()).subscribe().dispose();
  }

  @Test
  void aCallerThatGivesUpDoesNotEndTheWork() {
    CompletableFuture<String> work = new CompletableFuture<>();
    app.bean(Jobs.class).later(work).completeExceptionally(new TimeoutException());
    assertThat(isFree("method")).isFalse();
    work.complete("done");
  }

  @Test
  void workThatNeverStartsHoldsNothing() {
    Jobs jobs = app.bean(Jobs.class);
    assertThat(jobs.reactive(Mono.just("a")).then(jobs.reactive(Mono.just("b"))).block())
        .isEqualTo("b");
    assertThat(Mono.just("cached").switchIfEmpty(jobs.reactive(Mono.never())).block())
        .isEqualTo("cached");
    assertThat(jobs.neverStarted().cancel(true)).isTrue();
  }

  private static boolean isFree(String policy) {
    return app.limiter().peek(policy, "anyone").allowed();
  }
}
