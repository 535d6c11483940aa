package dev.ratelimit.actuate;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.engine.Allowance;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.EngineListener;
import dev.ratelimit.engine.Policies;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.Source;
import dev.ratelimit.store.StoreException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Records what the engine does. Every tag comes from a closed set; none holds a caller. */
public final class RateLimitMeters implements EngineListener {

  private final MeterRegistry registry;
  private final Timer latency;
  private final Counter overloads;
  private final Map<StoreException.Reason, Counter> failures =
      new EnumMap<>(StoreException.Reason.class);

  public RateLimitMeters(MeterRegistry registry) {
    this.registry = registry;
    this.latency =
        Timer.builder("ratelimit.store.latency")
            .description("How long a decision waited for Redis, queueing included")
            .register(registry);
    this.overloads =
        Counter.builder("ratelimit.overloads")
            .description(
                "Reactive requests and calls turned away because the limiter's queue was full")
            .register(registry);
    for (StoreException.Reason reason : StoreException.Reason.values()) {
      failures.put(
          reason,
          Counter.builder("ratelimit.store.failures")
              .description("Decisions that Redis was asked for and did not give")
              .tag("cause", tag(reason))
              .register(registry));
    }
  }

  /** Registers the gauge, and starts the counters at zero so that a first increase shows. */
  public void watch(Engine engine, Policies policies) {
    Gauge.builder("ratelimit.degraded", () -> engine.stores().outage() == null ? 0 : 1)
        .description("1 while the failure policy is in force")
        .register(registry);
    for (Policy policy : policies.all()) {
      for (Allowance allowance : policy.allowances()) {
        for (Source source : Source.values()) {
          counter(allowance, true, source);
          counter(allowance, false, source);
        }
      }
    }
  }

  @Override
  public Runnable meter(Allowance allowance, boolean allowed, Source source) {
    return counter(allowance, allowed, source)::increment;
  }

  @Override
  public void storeAnswered(long nanos) {
    latency.record(nanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void storeFailed(StoreException.Reason reason) {
    requireNonNull(failures.get(reason)).increment();
  }

  @Override
  public void overloaded() {
    overloads.increment();
  }

  private Counter counter(Allowance allowance, boolean allowed, Source source) {
    String refused = allowance.policy().isShadow() ? "shadow_rejected" : "rejected";
    return Counter.builder("ratelimit.decisions")
        .description("Requests that a policy allowed or rejected")
        .tag("policy", allowance.policy().name())
        .tag("tier", allowance.tier())
        .tag("outcome", allowed ? "allowed" : refused)
        .tag("source", tag(source))
        .register(registry);
  }

  private static String tag(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
