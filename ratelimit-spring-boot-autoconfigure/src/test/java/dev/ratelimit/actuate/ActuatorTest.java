package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.Caller;
import dev.ratelimit.testing.App;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ActuatorTest {

  private static final String SETTINGS =
      """
      management.endpoints.web.exposure.include: "*"
      ratelimit:
        redis.clock: application
        tiers: { free: 2/day, pro: "9/min, 90/day" }
        api-keys.acme: { key: s3cret, tier: pro }
        policies.plan: { paths: /api/**, costs: [ { paths: POST /api/x, cost: 2 } ] }
      """;

  @AutoClose
  private final App app = App.onRedis(SETTINGS, App.FrozenTime.class, App.Anything.class);

  @BeforeEach
  void sendTraffic() {
    app.statuses(5, "/api/x");
    app.send("/api/x", "X-API-Key", "s3cret");
  }

  @Test
  void metersCountDecisionsByPolicyTierOutcomeAndSource() {
    app.limiter().tryAcquire("plan", new Caller("someone", "invented-tier"));
    MeterRegistry registry = app.bean(MeterRegistry.class);
    assertThat(registry.get("ratelimit.decisions").tag("policy", "plan").counters())
        .hasSize(12)
        .filteredOn(counter -> counter.count() > 0)
        .extracting(
            counter ->
                Stream.of("tier", "outcome", "source").map(counter.getId()::getTag).toList()
                    + " "
                    + (long) counter.count())
        .containsExactlyInAnyOrder(
            "[free, allowed, store] 3",
            "[free, rejected, store] 1",
            "[free, rejected, local] 2",
            "[pro, allowed, store] 1");
    assertThat(registry.get("ratelimit.store.latency").timer().count()).isEqualTo(5);
    assertThat(registry.get("ratelimit.degraded").gauge().value()).isZero();
  }

  @Test
  void theEndpointShowsPoliciesAndTotalsAndNoKey() {
    String body = app.send("/actuator/ratelimit").body();
    DocumentContext json = JsonPath.parse(body);
    assertThat(json.<Object>read("$.totals")).isEqualTo(Map.of("allowed", 3, "rejected", 3));
    assertThat(json.<Map<String, Object>>read("$.store"))
        .containsEntry("type", "redis")
        .containsEntry("degraded", false);
    assertThat(json.<Map<String, Object>>read("$.policies[0]"))
        .containsEntry("name", "plan")
        .containsEntry("paths", List.of("/api/**"))
        .containsEntry("costs", List.of(Map.of("paths", List.of("POST /api/x"), "cost", 2)))
        .containsEntry("limits", Map.of("free", "2/day", "pro", "9/min, 90/day"));
    assertThat(body + app.send("/actuator/configprops").body()).doesNotContain("s3cret");
  }
}
