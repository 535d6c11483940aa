package dev.ratelimit.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.docs.CompletionController.Model;
import dev.ratelimit.docs.CompletionController.Output;
import dev.ratelimit.docs.CompletionController.Prompt;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Follows docs/guides/llm-tokens.md. */
class TokensGuideTest {

  private static final GuideText GUIDE = GuideText.of("guides/llm-tokens.md");
  private static final String[] HEADERS = {
    "X-API-Key", "acme-key", "Content-Type", "application/json"
  };

  /** The prompt's text chooses how the model behaves. */
  static class FakeModel implements Model {
    final AtomicInteger lastTotal = new AtomicInteger();
    final CompletableFuture<Void> resume = new CompletableFuture<>();

    @Override
    public Output complete(Prompt prompt) {
      return switch (prompt.text()) {
        case "fail" -> throw new IllegalStateException("The model is down");
        case "long" -> new Output("Hello!", 25_000);
        default -> new Output("Hello!", 12);
      };
    }

    @Override
    public Stream<Output> stream(Prompt prompt) {
      return Stream.iterate(1, total -> total + 1)
          .limit(prompt.text().equals("endless") ? Integer.MAX_VALUE : 3)
          .map(
              total -> {
                if (total == 3 && prompt.text().equals("fail")) {
                  throw new IllegalStateException("The model is down");
                }
                if (total == 2 && prompt.text().equals("pause")) {
                  resume.join();
                }
                lastTotal.set(total);
                return new Output("word ", total);
              });
    }
  }

  @AutoClose
  private static final App app =
      App.start(
          GUIDE.settings() + "logging.level.org.apache.catalina: 'off'",
          App.FrozenTime.class,
          CompletionController.class,
          FakeModel.class);

  @BeforeEach
  void startANewMonth() {
    await().until(() -> used("4 concurrent") == 0);
    app.bean(FakeClock.class).advance(Duration.ofDays(40));
  }

  @Test
  void aCompletionPaysItsTrueCost() {
    assertThat(post("/completions", "Say hello", 500).body()).isEqualTo("Hello!");
    assertThat(used("2000000/month")).isEqualTo(12);
  }

  @Test
  void beforeTheConcurrencyLimitIsAddedTheHeadersShowTheSettledTokens() {
    String firstStep = GUIDE.blocks("yaml").get(0) + "ACME_KEY: acme-key";
    try (App plain =
        App.start(firstStep, App.FrozenTime.class, CompletionController.class, FakeModel.class)) {
      App.Reply reply = plain.send("POST /completions " + json("Say hello", 500), HEADERS);

      assertThat(reply.limit()).isEqualTo(20_000);
      assertThat(reply.remaining()).isEqualTo(19_988);
    }
  }

  @Test
  void aFailedCompletionCostsNoTokens() {
    assertThat(post("/completions", "fail", 500).status()).isEqualTo(500);
    assertThat(used("2000000/month")).isZero();
  }

  @Test
  void aCostAboveTheEstimateDelaysTheNextRequest() {
    assertThat(post("/completions", "long", 500).status()).isEqualTo(200);
    assertThat(used("2000000/month")).isEqualTo(25_000);

    App.Reply next = post("/completions", "", 1000);
    assertThat(next.status()).isEqualTo(429);
    assertThat(next.header("Retry-After")).isEqualTo("18");
  }

  @Test
  void anEstimateAboveTheAllowanceNeverFits() {
    App.Reply reply = post("/completions", "Say hello", 30_000);

    assertThat(reply.status()).isEqualTo(429);
    assertThat(reply.header("Retry-After")).isNull();
    GUIDE.assertShowsJson(reply.body());
    assertThat(used("2000/min")).isZero();
  }

  @Test
  void aStreamPaysForWhatTheModelProduced() {
    assertThat(post("/completions/stream", "Say hello", 500).status()).isEqualTo(200);
    assertThat(used("2000000/month")).isEqualTo(3);
  }

  @Test
  void aChunkReachesTheClientBeforeTheModelProducesTheNext() throws IOException {
    try (Socket client = openStream("pause")) {
      assertThat(client.getInputStream().read()).isPositive();
      assertThat(app.bean(FakeModel.class).lastTotal).hasValue(1);
    } finally {
      app.bean(FakeModel.class).resume.complete(null);
    }
  }

  @Test
  void aStreamIsSettledWhenTheModelFails() throws IOException {
    try (Socket client = openStream("fail")) {
      client.getInputStream().readAllBytes();
    }
    await().untilAsserted(() -> assertThat(used("2000000/month")).isEqualTo(2));
  }

  @Test
  void aStreamHoldsAPermitAndIsSettledWhenTheClientLeaves() throws IOException {
    try (Socket client = openStream("endless")) {
      assertThat(client.getInputStream().read()).isPositive();
      assertThat(used("2000000/month")).isEqualTo(10_001);
      assertThat(used("4 concurrent")).isEqualTo(1);
    }
    await()
        .untilAsserted(
            () -> {
              assertThat(used("2000000/month"))
                  .isEqualTo(app.bean(FakeModel.class).lastTotal.get());
              assertThat(used("4 concurrent")).isZero();
            });
  }

  private static App.Reply post(String path, String text, int maxTokens) {
    return app.send("POST " + path + " " + json(text, maxTokens), HEADERS);
  }

  private static Socket openStream(String text) throws IOException {
    String body = json(text, 10_000);
    String request =
        String.join(
            "\r\n",
            "POST /completions/stream HTTP/1.1",
            "Host: localhost",
            "Connection: close",
            "X-API-Key: acme-key",
            "Content-Type: application/json",
            "Content-Length: " + body.length(),
            "",
            body);
    Socket client = new Socket(InetAddress.getLoopbackAddress(), app.uri("/").getPort());
    client.setSoTimeout(30_000);
    client.getOutputStream().write(request.getBytes(UTF_8));
    return client;
  }

  private static String json(String text, int maxTokens) {
    return "{\"text\": \"%s\", \"maxTokens\": %d}".formatted(text, maxTokens);
  }

  private static long used(String limit) {
    return app.bean(RateLimitAdmin.class).usage(new Caller("acme", "pro")).limits().stream()
        .filter(usage -> usage.limit().equals(limit))
        .findFirst()
        .orElseThrow()
        .used();
  }
}
