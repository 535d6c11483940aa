package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import io.micrometer.common.KeyValue;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.http.server.observation.ServerRequestObservationContext;

class ShadowTest {

  private static final String SETTINGS =
      """
      ratelimit:
        tiers.free: 4/day
        policies:
          plan.paths: /api/**
          trial: { paths: /**, limits: 2/day, shadow: true, ban: { after: 1, within: 1h, duration: 1h } }
          roomy: { paths: /api/**, limits: 100/day, shadow: true }
          queue: { paths: /queue, limits: 1/10min queue 5, shadow: true }
          shut: { paths: /queue, limits: blocked, shadow: true }
      """;

  static class Observed implements ObservationHandler<Observation.Context> {
    final List<String> seen = new CopyOnWriteArrayList<>();

    @Override
    public boolean supportsContext(Observation.Context context) {
      return context instanceof ServerRequestObservationContext;
    }

    @Override
    public void onStop(Observation.Context context) {
      seen.add(
          context.getAllKeyValues().stream()
              .filter(value -> value.getKey().startsWith("ratelimit."))
              .map(KeyValue::getValue)
              .collect(Collectors.joining(" ")));
    }
  }

  @AutoClose private final App app = App.onRedis(SETTINGS, App.Anything.class, Observed.class);

  @Test
  void itCountsWhatItWouldRefuseAndChangesNothing() {
    assertThat(IntStream.range(0, 6).mapToObj(i -> app.send("/api/x")))
        .extracting(reply -> reply.status() + " " + reply.remaining() + "/" + reply.limit())
        .containsExactly("200 3/4", "200 2/4", "200 1/4", "200 0/4", "429 0/4", "429 0/4");

    assertThat(count("trial", "allowed")).isEqualTo(2);
    assertThat(count("trial", "shadow_rejected")).isEqualTo(2);
    assertThat(count("roomy", "allowed")).isEqualTo(4);
    await()
        .untilAsserted(
            () ->
                assertThat(app.bean(Observed.class).seen)
                    .containsExactlyInAnyOrder(
                        "allowed plan",
                        "allowed plan",
                        "shadow_rejected trial",
                        "shadow_rejected trial",
                        "rejected plan",
                        "rejected plan"));
  }

  @Test
  void aloneItSendsNoHeadersAndNeitherWaitsNorBlocks() {
    assertThat(IntStream.range(0, 8).mapToObj(i -> app.send("/queue")))
        .allSatisfy(
            reply -> {
              assertThat(reply.status()).isEqualTo(200);
              assertThat(reply.header("X-RateLimit-Limit")).isNull();
            });

    assertThat(count("queue", "shadow_rejected")).isEqualTo(2);
    assertThat(count("shut", "shadow_rejected")).isEqualTo(8);
  }

  @Test
  void codeIsAlwaysAllowed() {
    Caller caller = new Caller("acme", null);

    assertThat(app.limiter().tryAcquire("trial", caller, 3)).isEqualTo(Decision.uncounted("trial"));
    assertThat(app.limiter().tryAcquire("trial", caller, 3, Duration.ofDays(1)).allowed()).isTrue();
    assertThat(count("trial", "shadow_rejected")).isEqualTo(2);
  }

  private double count(String policy, String outcome) {
    return app
        .bean(MeterRegistry.class)
        .get("ratelimit.decisions")
        .tags("policy", policy, "outcome", outcome)
        .counters()
        .stream()
        .mapToDouble(counter -> counter.count())
        .sum();
  }
}
