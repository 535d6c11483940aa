package dev.ratelimit.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.OutboundRateLimitException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Service;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

/** The code of docs/guides/calling-apis.md, against a provider on loopback. */
class CallingApisGuideTest {

  /** The provider answers one call with a 429 for each of these values of Retry-After. */
  private static final Queue<String> refusals = new ConcurrentLinkedQueue<>();

  private static final AtomicInteger calls = new AtomicInteger();
  private static HttpServer provider;
  private static App app;

  @BeforeAll
  static void start() throws IOException {
    provider = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    provider.createContext(
        "/",
        exchange -> {
          try (exchange) {
            calls.incrementAndGet();
            String retryAfter = refusals.poll();
            if (retryAfter != null) {
              exchange.getResponseHeaders().add("Retry-After", retryAfter);
            }
            exchange.sendResponseHeaders(retryAfter == null ? 200 : 429, 4);
            exchange.getResponseBody().write("1.08".getBytes(UTF_8));
          }
        });
    provider.start();
    app =
        App.start(
            """
            rates.url: http://127.0.0.1:%d
            ratelimit:
              clients:
                exchange-rates:
                  urls: ${rates.url}
                  limits: 5/s
                  max-wait: 10s
                  key: header:Authorization
            """
                .formatted(provider.getAddress().getPort()),
            ExchangeRates.class,
            RateController.class,
            ProviderErrors.class,
            Reminders.class,
            CountingMailer.class);
  }

  @AfterAll
  static void stop() {
    app.close();
    provider.stop(0);
  }

  @BeforeEach
  void reset() {
    refusals.clear();
    calls.set(0);
  }

  @Test
  void tenCallsAtFiveASecondTakeAboutTwoSeconds() {
    ExchangeRates rates = app.bean(ExchangeRates.class);

    Duration took = time(10, () -> assertThat(rates.rate("EUR")).isEqualTo("1.08"));

    assertThat(took).isGreaterThan(Duration.ofMillis(1_800));
  }

  @Test
  void aRefusedCallIsSentAgainAfterThePause() {
    ExchangeRates rates = app.bean(ExchangeRates.class);
    refusals.add("1");

    Duration took = time(1, () -> assertThat(rates.rate("EUR", "retried")).isEqualTo("1.08"));

    assertThat(took).isGreaterThan(Duration.ofSeconds(1));
    assertThat(calls).hasValue(2);
  }

  @Test
  void aLongPauseFailsTheCallsOfOneTokenOnly() {
    ExchangeRates rates = app.bean(ExchangeRates.class);
    refusals.add("60");

    assertThatThrownBy(() -> rates.rate("EUR", "paused"))
        .isInstanceOf(HttpClientErrorException.TooManyRequests.class);
    assertThatThrownBy(() -> rates.rate("EUR", "paused"))
        .isInstanceOf(OutboundRateLimitException.class);
    assertThat(calls).hasValue(1);
    assertThat(rates.rate("EUR", "other")).isEqualTo("1.08");
  }

  @Test
  void bothExceptionsBecomeA503() {
    refusals.add("60");

    assertThat(app.send("/rate?token=handled").status()).isEqualTo(503);

    App.Reply notSent = app.send("/rate?token=handled");
    assertThat(notSent.status()).isEqualTo(503);
    assertThat(Long.parseLong(notSent.header("Retry-After"))).isBetween(45L, 61L);
  }

  @Test
  void fourRemindersAtTwoASecondTakeASecond() {
    Reminders reminders = app.bean(Reminders.class);

    Duration took = time(4, () -> reminders.send(1001));

    assertThat(took).isGreaterThan(Duration.ofMillis(900));
    assertThat(app.bean(CountingMailer.class).sent).hasValue(4);
  }

  private static Duration time(int times, Runnable call) {
    long start = System.nanoTime();
    IntStream.range(0, times).forEach(i -> call.run());
    return Duration.ofNanos(System.nanoTime() - start);
  }

  // The annotations follow "static" so that the guide can quote these as top-level classes.

  static @Service class ExchangeRates {

    private final RestClient client;

    ExchangeRates(RestClient.Builder builder, @Value("${rates.url}") String url) {
      this.client = builder.baseUrl(url).build();
    }

    String rate(String currency, String token) {
      return client
          .get()
          .uri("/rates/{currency}", currency)
          .headers(headers -> headers.setBearerAuth(token))
          .retrieve()
          .body(String.class);
    }

    String rate(String currency) {
      return client.get().uri("/rates/{currency}", currency).retrieve().body(String.class);
    }
  }

  static @RestControllerAdvice class ProviderErrors {

    @ExceptionHandler
    ResponseEntity<Void> notSent(OutboundRateLimitException e) {
      long seconds = e.retryAfter().toSeconds() + 1;
      return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE)
          .header(HttpHeaders.RETRY_AFTER, Long.toString(seconds))
          .build();
    }

    @ExceptionHandler(HttpClientErrorException.TooManyRequests.class)
    ResponseEntity<Void> refusedByProvider() {
      return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE).build();
    }
  }

  static @Service class Reminders {

    private final Mailer mailer;

    Reminders(Mailer mailer) {
      this.mailer = mailer;
    }

    @RateLimited(value = "2/s", key = "'mail'", maxWait = "30s")
    void send(int invoice) {
      mailer.sendReminder(invoice);
    }
  }

  interface Mailer {
    void sendReminder(int invoice);
  }

  static class CountingMailer implements Mailer {
    final AtomicInteger sent = new AtomicInteger();

    @Override
    public void sendReminder(int invoice) {
      sent.incrementAndGet();
    }
  }

  @RestController
  record RateController(ExchangeRates rates) {
    @GetMapping("/rate")
    String rate(@RequestParam String token) {
      return rates.rate("EUR", token);
    }
  }
}
