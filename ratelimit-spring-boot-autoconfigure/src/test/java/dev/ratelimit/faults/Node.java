package dev.ratelimit.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.Daemons;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Jvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.web.context.reactive.ReactiveWebApplicationContext;
import org.springframework.core.env.Environment;

/** An application in a JVM of its own. */
final class Node implements AutoCloseable {
  /** The default; but on a shared machine, Redis itself can be kept from running for that long. */
  static final Duration TIMEOUT = Duration.ofMillis(Fleet.FULL ? 250 : 1_000);

  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final Pattern VALUE = Pattern.compile("\"value\":([\\d.E]+)");
  private static final Pattern REMAINING = Pattern.compile("\"remaining\":(\\d+)");
  private static final long QUOTA = 1_000_000_000;
  private static final String READY = "Serving on port ";

  /**
   * A request to /local is charged twice, before and after Security, and on a Cluster in three
   * slots.
   */
  private static final String SETTINGS =
      """
      spring.application.name: shop
      management.endpoints.web.exposure.include: health, metrics, ratelimit
      ratelimit.store: redis
      ratelimit.policies:
        edge: { paths: /local, key: ip, limits: 1000000000/day }
        all: { paths: /local, key: global, limits: 1000000000/month }
        local: { paths: /local, key: "header:X-Id", limits: "1000000/day, 100 concurrent" }
        allow: { paths: /allow, key: "header:X-Id", limits: 10000/s, algorithm: sliding-window-counter, on-store-failure: allow }
        exact: { paths: /exact, key: "header:X-Id", limits: "5/day, 100/month" }
        quota-exact: { paths: /quota-exact, key: "header:X-Id", limits: 1000000000/month }
        quota-leased: { paths: /quota-leased, key: "header:X-Id", limits: 1000000000/month, consistency: leased }
        quota-async: { paths: /quota-async, key: "header:X-Id", limits: 1000000000/month, consistency: async }
      """;

  private final Process process;
  private final CompletableFuture<String> port = new CompletableFuture<>();

  Node(String redis, String client, boolean webFlux) {
    try {
      process =
          Jvm.running(
                  Node.class,
                  SETTINGS
                      + redis
                      + "spring.data.redis.client-type: "
                      + client
                      + "\nratelimit.redis.timeout: "
                      + TIMEOUT
                      + (webFlux ? "\nspring.profiles.active: webflux" : ""),
                  String.valueOf(webFlux))
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Daemons.named("node-output-").newThread(this::readOutput).start();
  }

  /** Serves until whoever started it is gone. */
  public static void main(String[] arguments) throws IOException {
    try (App app = App.start(arguments[0], App.Anything.class)) {
      assertThat(app.context() instanceof ReactiveWebApplicationContext)
          .as("on WebFlux")
          .isEqualTo(Boolean.parseBoolean(arguments[1]));
      System.out.println(READY + app.bean(Environment.class).getProperty("local.server.port"));
      System.in.readAllBytes();
    }
  }

  HttpResponse<String> get(String path, String id) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port.join() + path))
            .header("X-Id", id)
            .timeout(Duration.ofSeconds(10))
            .build();
    try {
      return HTTP.send(request, HttpResponse.BodyHandlers.ofString());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  boolean isDegraded() {
    return meter("ratelimit.degraded") == 1;
  }

  long fallbacks() {
    return meter("ratelimit.decisions?tag=source:fallback");
  }

  long failedCalls() {
    return meter("ratelimit.store.failures");
  }

  long pendingReplay() {
    return meter("ratelimit.replay.pending");
  }

  /** Returns Redis's count for a caller's quota. The endpoint never answers from a node's copy. */
  long charged(String policy, String caller) {
    String body = get("/actuator/ratelimit/" + policy + "?key=value:" + caller, "none").body();
    Matcher remaining = REMAINING.matcher(body);
    assertThat(remaining.find()).as(body).isTrue();
    return QUOTA - Long.parseLong(remaining.group(1));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private long meter(String query) {
    Matcher value = VALUE.matcher(get("/actuator/metrics/" + query, "none").body());
    assertThat(value.find()).as(query).isTrue();
    return (long) Double.parseDouble(value.group(1));
  }

  private void readOutput() {
    process
        .inputReader(UTF_8)
        .lines()
        .forEach(
            line -> {
              if (line.startsWith(READY)) {
                port.complete(line.substring(READY.length()));
              } else {
                System.out.println(line);
              }
            });
    port.completeExceptionally(new IllegalStateException("The node did not start"));
  }
}
