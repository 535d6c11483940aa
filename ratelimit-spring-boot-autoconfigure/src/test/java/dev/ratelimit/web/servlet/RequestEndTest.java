package dev.ratelimit.web.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.annotation.Order;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.test.util.AopTestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;

/** However a request ends, its permits are released once, and without the garbage collector. */
@ParameterizedClass
@ValueSource(strings = {"tomcat", "jetty"})
class RequestEndTest {

  private static final String SETTINGS =
      """
      logging.level: { org.apache: 'off', org.eclipse.jetty: 'off', org.springframework.web: 'off' }
      spring.mvc.async.request-timeout: 200ms
      ratelimit.policies:
        path: { paths: /**, key: global, limits: 2 concurrent }
        method: { key: global, limits: 2 concurrent }
      """;

  private static App app;

  @Parameter String server;

  @RestController
  @RateLimited(policy = "method")
  static class Endings {
    /** Keeps what the collector could otherwise free. */
    private final List<Object> kept = new CopyOnWriteArrayList<>();

    private final Semaphore entered = new Semaphore(0);
    private final Semaphore clientLeft = new Semaphore(0);

    @GetMapping("/throw")
    void error() {
      throw new AssertionError("not an exception");
    }

    @GetMapping("/send-error")
    void sendError(HttpServletResponse response) throws IOException {
      response.sendError(404);
    }

    @GetMapping("/committed")
    void failsAfterCommitting(HttpServletResponse response) throws IOException {
      response.flushBuffer();
      throw new IllegalStateException();
    }

    @GetMapping("/forward")
    ModelAndView forward() {
      return new ModelAndView("forward:/unmapped");
    }

    @GetMapping("/never")
    CompletableFuture<String> never() {
      return keep(new CompletableFuture<>());
    }

    @GetMapping("/twice")
    Callable<Callable<String>> twice() {
      return () -> () -> "done";
    }

    @GetMapping("/emitter-error")
    SseEmitter emitterError() throws IOException {
      SseEmitter emitter = keep(new SseEmitter());
      emitter.send("one");
      emitter.completeWithError(new IllegalStateException());
      return emitter;
    }

    @GetMapping("/raw-complete")
    void rawComplete(HttpServletRequest request, HttpServletResponse unused) {
      request.startAsync().complete();
    }

    @GetMapping("/raw-timeout")
    void rawTimeout(HttpServletRequest request, HttpServletResponse unused) {
      keep(request.startAsync()).setTimeout(100);
    }

    @GetMapping("/raw-throw")
    void rawThrow(HttpServletRequest request, HttpServletResponse unused) {
      keep(request.startAsync());
      throw new IllegalStateException();
    }

    @GetMapping("/left/early-event")
    SseEmitter earlyEvent() throws IOException {
      awaitReset();
      SseEmitter emitter = keep(new SseEmitter(0L));
      emitter.send("one");
      return emitter;
    }

    @GetMapping("/left/late-event")
    SseEmitter lateEvent() {
      SseEmitter emitter = keep(new SseEmitter(0L));
      new Thread(
              () -> {
                awaitReset();
                assertThatException()
                    .isThrownBy(
                        () -> {
                          while (true) {
                            emitter.send("more");
                          }
                        });
              })
          .start();
      return emitter;
    }

    @GetMapping("/left/writer")
    void writer(HttpServletRequest request, HttpServletResponse response) throws IOException {
      keep(request.startAsync()).setTimeout(0);
      PrintWriter writer = response.getWriter();
      new Thread(
              () -> {
                awaitReset();
                while (!writer.checkError()) {
                  writer.println("more");
                }
              })
          .start();
    }

    @GetMapping("/left/flux")
    Flux<ServerSentEvent<Long>> flux() {
      awaitReset();
      return Flux.interval(Duration.ZERO, Duration.ofMillis(10))
          .onBackpressureDrop()
          .map(n -> ServerSentEvent.builder(n).build());
    }

    @GetMapping("/left/download")
    StreamingResponseBody download() {
      return out -> {
        awaitReset();
        out.write(new byte[1 << 20]);
      };
    }

    @GetMapping("/left/future")
    CompletableFuture<byte[]> future() {
      awaitReset();
      return CompletableFuture.completedFuture(new byte[1 << 20]);
    }

    @GetMapping("/left/plain")
    byte[] plain() {
      awaitReset();
      return new byte[1 << 20];
    }

    private void awaitReset() {
      entered.release();
      clientLeft.acquireUninterruptibly();
    }

    private <T> T keep(T value) {
      kept.add(value);
      return value;
    }
  }

  /** Forwards a request before it has reached the limiter's filters. */
  @Order(-104)
  static class Rewrite extends HttpFilter {
    @Override
    protected void doFilter(
        HttpServletRequest request, HttpServletResponse response, FilterChain chain)
        throws IOException, ServletException {
      if (request.getRequestURI().startsWith("/old/")) {
        request
            .getRequestDispatcher(request.getRequestURI().substring(4))
            .forward(request, response);
      } else {
        chain.doFilter(request, response);
      }
    }
  }

  @BeforeParameterizedClassInvocation
  static void start(String server) {
    app =
        App.onRedis(
            SETTINGS + (server.equals("jetty") ? Stack.JETTY : ""), Endings.class, Rewrite.class);
    // Held throughout, so that a second release of another permit would show.
    List.of("path", "method")
        .forEach(policy -> endings().keep(app.limiter().acquire(policy, "test")));
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    app.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/throw",
        "/send-error",
        "/committed",
        "/forward",
        "/never",
        "/twice",
        "/emitter-error",
        "/raw-complete",
        "/raw-timeout",
        "/raw-throw",
        "/old/send-error",
        "/old/twice"
      })
  void theServerEndsIt(String path) throws IOException {
    try (Socket client = app.open(path)) {
      assertThat(new String(client.getInputStream().readNBytes(12), UTF_8))
          .startsWith("HTTP/1.1")
          .doesNotEndWith("429");

      awaitRelease();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"early-event", "late-event", "writer", "flux", "download", "future", "plain"})
  void theClientResetsTheConnection(String handler) throws IOException, InterruptedException {
    try (Socket client = app.open("/left/" + handler)) {
      assertThat(endings().entered.tryAcquire(10, TimeUnit.SECONDS)).isTrue();
      assertThat(freePermits()).containsOnly(0L);
      client.setSoLinger(true, 0);
    }
    endings().clientLeft.release();

    awaitRelease();
  }

  private static void awaitRelease() {
    await()
        .atMost(Duration.ofSeconds(5))
        .pollInterval(Duration.ofMillis(10))
        .untilAsserted(() -> assertThat(freePermits()).containsOnly(1L));
  }

  private static List<Long> freePermits() {
    return Stream.of("path", "method")
        .map(policy -> app.limiter().peek(policy, "test").remaining())
        .toList();
  }

  private static Endings endings() {
    return AopTestUtils.getTargetObject(app.bean(Endings.class));
  }
}
