package dev.ratelimit.testing;

import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;

/** What an application's meters say about its store. */
public record Meters(MeterRegistry registry) {
  public static Meters of(App app) {
    return new Meters(app.bean(MeterRegistry.class));
  }

  public boolean degraded() {
    return registry.get("ratelimit.degraded").gauge().value() == 1;
  }

  public void awaitRecovery() {
    await().atMost(Duration.ofSeconds(5)).until(() -> !degraded());
  }

  /** Waits until Redis counts again, and has been told of all that this node counted alone. */
  public void awaitReplay() {
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> !degraded() && gauge("ratelimit.replay.pending") == 0);
  }

  public double gauge(String name) {
    return registry.get(name).gauge().value();
  }

  public double replayed(String outcome) {
    return registry.get("ratelimit.replay.counts").tag("outcome", outcome).counter().count();
  }

  public double dropped(String kind) {
    return registry.get("ratelimit.memory.dropped").tag("kind", kind).functionCounter().count();
  }

  public double failures(String cause) {
    return registry.get("ratelimit.store.failures").tag("cause", cause).counter().count();
  }

  /** Returns how many decisions the failure policies have made. */
  public double fallbacks() {
    return registry.find("ratelimit.decisions").tag("source", "fallback").counters().stream()
        .mapToDouble(Counter::count)
        .sum();
  }
}
