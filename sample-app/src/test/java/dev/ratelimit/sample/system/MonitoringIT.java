package dev.ratelimit.sample.system;

import static dev.ratelimit.sample.system.Program.HOST;
import static dev.ratelimit.sample.system.Program.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs the published dashboard and alert rules on what the sample reports by default. */
class MonitoringIT {

  private static final Path PUBLISHED = Path.of("..", "docs", "monitoring");
  private static final Pattern LABEL_VALUES = Pattern.compile("label_values\\((.+), (\\w+)\\)");
  private static final String ONLY_SHADOW =
      " and on (outcome) ratelimit_decisions_total{outcome='shadow_rejected'}";

  private static final Pattern SELECTOR = Pattern.compile("ratelimit_\\w+(\\{[^}]*})?");
  private static final int MAX_KEYS = 20;

  /** The sample has no means to cause these, so only promtool raises them. */
  private static final List<String> NOT_PROVOKED =
      List.of(
          "RateLimitReplayStuck",
          "RateLimitOverloaded",
          "RateLimitOverridesIgnored",
          "RateLimitTiersUnknown");

  private final HttpClient http = HttpClient.newHttpClient();
  private final int port = Program.freePorts(1);
  private final String redisPort = String.valueOf(Program.freePorts(1));
  private final List<String> fired = new ArrayList<>();

  @TempDir private Path directory;

  @Test
  void alertsWaitOutBlipsAndIgnoreQuietAndShadowPolicies() {
    try (Program promtool =
        Program.start("promtool", "test", "rules", "src/test/resources/alerts-test.yml")) {
      assertThat(promtool.awaitExit()).as(promtool::output).isZero();
    }
  }

  @Test
  void eachFaultRaisesItsAlertAndEveryQueryShowsData() throws IOException {
    // The one change to the rules: promtool checks how long they wait.
    String rules =
        Files.readString(PUBLISHED.resolve("alerts.yml")).replaceAll("for: \\w+", "for: 2s");
    try (Program redis = startRedis();
        Program sample =
            Program.sample(
                port,
                "--spring.profiles.active=redis",
                "--REDIS_HOST=" + HOST,
                "--REDIS_PORT=" + redisPort,
                "--ratelimit.policies.trial.paths=/api/**",
                "--ratelimit.policies.trial.limits=1/min",
                "--ratelimit.policies.trial.shadow=true",
                "--ratelimit.policies.flood.paths=/flood",
                "--ratelimit.policies.flood.key=header:X-Id",
                "--ratelimit.policies.flood.limits=10/day",
                "--ratelimit.memory.max-keys=" + MAX_KEYS);
        Prometheus prometheus = new Prometheus(directory, port, rules)) {
      patiently()
          .untilAsserted(
              () -> {
                send(5, "pro-demo-key");
                assertThat(
                        prometheus.query("changes(ratelimit_store_latency_seconds_count[1m]) > 5"))
                    .isNotEmpty();
                assertThat(prometheus.query("ALERTS")).as("alerts while healthy").isEmpty();
              });

      provoke(prometheus, "RateLimitRefusalsHigh", () -> send(50, "free-demo-key"));
      provoke(prometheus, "RateLimitStoreSlow", () -> sendWhileRedisPauses(180));
      provoke(prometheus, "RateLimitStoreFailing", () -> sendWhileRedisPauses(600));
      redis.close();
      provoke(prometheus, "RateLimitDegraded", () -> send(5, "pro-demo-key"));
      provoke(prometheus, "RateLimitCountsDropped", this::sendAsNewCallers);
      assertThat(prometheus.query("ratelimit_replay_pending > 0")).isNotEmpty();
      try (Program restarted = startRedis()) {
        patiently()
            .untilAsserted(
                () ->
                    assertThat(prometheus.query("ratelimit_replay_pending == 0"))
                        .as(restarted::output)
                        .isNotEmpty());
      }

      assertThat(Stream.concat(fired.stream(), NOT_PROVOKED.stream()))
          .containsExactlyInAnyOrderElementsOf(prometheus.rules());
      assertThat(SELECTOR.matcher(rules).results().map(MatchResult::group))
          .isNotEmpty()
          .allSatisfy(selector -> assertThat(prometheus.query(selector)).as(selector).isNotEmpty());
      patiently().untilAsserted(() -> assertDashboardShowsData(prometheus));
    }
  }

  private void provoke(Prometheus prometheus, String alert, Runnable fault) {
    patiently()
        .untilAsserted(
            () -> {
              fault.run();
              assertThat(prometheus.firingAlerts())
                  .filteredOn(firing -> firing.at("/labels/alertname").asString().equals(alert))
                  .as(alert)
                  .singleElement()
                  .satisfies(
                      firing ->
                          assertThat(firing.at("/annotations/summary").asString())
                              .matches("invoices: .*\\d.*"));
            });
    fired.add(alert);
  }

  private static void assertDashboardShowsData(Prometheus prometheus) {
    JsonNode dashboard = new JsonMapper().readTree(PUBLISHED.resolve("dashboard.json"));
    assertThat(dashboard.at("/templating/list").valueStream())
        .filteredOn(variable -> variable.path("type").asString().equals("query"))
        .isNotEmpty()
        .allSatisfy(
            variable -> {
              Matcher call = LABEL_VALUES.matcher(filledIn(variable.path("query").asString()));
              assertThat(call.matches()).isTrue();
              assertThat(prometheus.labelValues(call.group(1), call.group(2))).isNotEmpty();
            });
    // After all those faults, a query that gives only zero or NaN asks for the wrong thing.
    // Only WebFlux has overloads.
    assertThat(dashboard.findValuesAsString("expr"))
        .hasSizeGreaterThanOrEqualTo(dashboard.path("panels").size())
        .isNotEmpty()
        .allSatisfy(
            query ->
                assertThat(prometheus.query("max_over_time((" + filledIn(query) + ")[10m:1s])"))
                    .as(query)
                    .anyMatch(value -> value > 0 || query.contains("ratelimit_overloads")));
    assertThat(dashboard.findValuesAsString("expr"))
        .filteredOn(query -> query.contains("shadow_rejected"))
        .isNotEmpty()
        .allSatisfy(
            query ->
                assertThat(prometheus.query(filledIn(query) + ONLY_SHADOW))
                    .anyMatch(value -> value > 0));
  }

  /** Replaces the variables as Grafana would. */
  private static String filledIn(String query) {
    return query
        .replace("$job", "invoices")
        .replace("$policy", "(plan|trial)")
        .replace("$__rate_interval", "10m");
  }

  private Program startRedis() {
    // A pause ends on one of Redis's ticks, which are 100 ms apart by default.
    return Program.start(
            "redis-server", "--bind", HOST, "--port", redisPort, "--save", "", "--hz", "100")
        .awaitOutput("Ready to accept connections");
  }

  private void sendWhileRedisPauses(int millis) {
    Program.start("redis-cli", "-h", HOST, "-p", redisPort, "client", "pause", "" + millis)
        .process()
        .onExit()
        .join();
    send(20, "pro-demo-key");
  }

  private void sendAsNewCallers() {
    for (int i = 0; i < 2 * MAX_KEYS; i++) {
      HttpRequest request =
          HttpRequest.newBuilder(URI.create("http://" + HOST + ":" + port + "/flood"))
              .header("X-Id", UUID.randomUUID().toString())
              .build();
      http.sendAsync(request, HttpResponse.BodyHandlers.discarding()).join();
    }
  }

  private void send(int atOnce, String key) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://" + HOST + ":" + port + "/api/invoices"))
            .header("X-API-Key", key)
            .build();
    Stream.generate(() -> http.sendAsync(request, HttpResponse.BodyHandlers.discarding()))
        .limit(atOnce)
        .toList()
        .forEach(CompletableFuture::join);
  }
}
