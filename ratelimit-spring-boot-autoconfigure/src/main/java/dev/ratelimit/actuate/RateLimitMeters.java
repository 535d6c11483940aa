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
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Records what the engine does. Every tag comes from a closed set; none holds a caller. */
public final class RateLimitMeters implements EngineListener {

  private static final int SOURCES = Source.values().length;

  private final MeterRegistry registry;
  private final Timer latency;
  private final Map<StoreException.Reason, Counter> failures =
      new EnumMap<>(StoreException.Reason.class);

  /** By outcome and source. Bounded by policies times tiers. */
  private final Map<Allowance, AtomicReferenceArray<Counter>> decisions = new ConcurrentHashMap<>();

  public RateLimitMeters(MeterRegistry registry) {
    this.registry = registry;
    this.latency =
        Timer.builder("ratelimit.store.latency")
            .description("How long a decision waited for Redis, queueing included")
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

  /** Registers the gauge, and starts the usual counters at zero so that a first increase shows. */
  public void watch(Engine engine, Policies policies) {
    Gauge.builder("ratelimit.degraded", () -> engine.stores().outage() == null ? 0 : 1)
        .description("1 while the failure policy is in force")
        .register(registry);
    for (Policy policy : policies.all()) {
      for (Allowance allowance : policy.allowances()) {
        counter(allowance, true, Source.STORE);
        counter(allowance, false, Source.STORE);
      }
    }
  }

  @Override
  public void decided(Allowance allowance, boolean allowed, Source source) {
    counter(allowance, allowed, source).increment();
  }

  @Override
  public void storeAnswered(long nanos) {
    latency.record(nanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void storeFailed(StoreException.Reason reason) {
    requireNonNull(failures.get(reason)).increment();
  }

  private Counter counter(Allowance allowance, boolean allowed, Source source) {
    AtomicReferenceArray<Counter> counters = decisions.get(allowance);
    if (counters == null) {
      counters =
          decisions.computeIfAbsent(allowance, unused -> new AtomicReferenceArray<>(2 * SOURCES));
    }
    @SuppressWarnings("EnumOrdinal") // An index that never leaves this class.
    int slot = (allowed ? 0 : SOURCES) + source.ordinal();
    Counter counter = counters.get(slot);
    if (counter == null) {
      counter =
          Counter.builder("ratelimit.decisions")
              .description("Requests that a policy allowed or rejected")
              .tag("policy", allowance.policy().name())
              .tag("tier", allowance.tier())
              .tag("outcome", allowed ? "allowed" : "rejected")
              .tag("source", tag(source))
              .register(registry);
      counters.set(slot, counter);
    }
    return counter;
  }

  private static String tag(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
