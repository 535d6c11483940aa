package dev.ratelimit.actuate;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.outage.ReplayListener;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.runtime.EngineListener;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.memory.MemoryUsage;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Publishes the limiter's meters. Every tag has a bounded set of values, and none identifies a
 * caller.
 */
public final class RateLimitMeters implements EngineListener {

  private final MeterRegistry registry;
  private final Timer latency;
  private final Counter overloads;
  private final Map<ReplayListener.Outcome, Counter> replays =
      new EnumMap<>(ReplayListener.Outcome.class);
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
                "Reactive requests and calls that were refused because the limiter's queue was full")
            .register(registry);
    for (ReplayListener.Outcome outcome : ReplayListener.Outcome.values()) {
      replays.put(
          outcome,
          Counter.builder("ratelimit.replay.counts")
              .description("Counts that were replayed to Redis after an outage")
              .tag("outcome", tag(outcome))
              .register(registry));
    }
    for (StoreException.Reason reason : StoreException.Reason.values()) {
      failures.put(
          reason,
          Counter.builder("ratelimit.store.failures")
              .description("Decisions for which the call to Redis failed or timed out")
              .tag("cause", tag(reason))
              .register(registry));
    }
  }

  /** Registers the gauges, and starts the counters at zero so that a first increase shows. */
  public void watch(Engine engine, PolicyRegistry policies) {
    Gauge.builder("ratelimit.degraded", () -> engine.outage() == null ? 0 : 1)
        .description("1 during a Redis outage")
        .register(registry);
    Gauge.builder("ratelimit.replay.pending", engine::pendingReplay)
        .description("Counts that are waiting to be replayed to Redis")
        .register(registry);
    Gauge.builder("ratelimit.memory.size", () -> engine.memoryUsage().bytes())
        .description("The estimated heap that counts take")
        .baseUnit("bytes")
        .register(registry);
    dropped("count", engine, MemoryUsage::droppedCounts);
    dropped("copy", engine, MemoryUsage::droppedCopies);
    Gauge.builder("ratelimit.overrides.ignored", engine.admin().overrides()::ignoredCount)
        .description("Overrides whose policy or tier the settings no longer name")
        .register(registry);
    FunctionCounter.builder(
            "ratelimit.tiers.unknown", policies, known -> (double) known.tiers().unknownTotal())
        .description("Charges for a caller whose tier the settings do not name")
        .register(registry);
    FunctionCounter.builder(
            "ratelimit.contracts.invalid", policies, known -> (double) known.invalidContractTotal())
        .description("Contract lookups that returned invalid limits or an unknown policy")
        .register(registry);
    for (Policy policy : policies.all()) {
      policy.allowances().forEach(this::attach);
    }
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // An index that never leaves this class.
  public void onDecision(ChargeResult result, boolean allowed) {
    Allowance allowance = result.charge().allowance();
    if (allowance.meters().isEmpty()) {
      attach(allowance);
    }
    allowance.meters().get(2 * result.source().ordinal() + (allowed ? 0 : 1)).run();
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

  @Override
  public void replayed(ReplayListener.Outcome outcome) {
    requireNonNull(replays.get(outcome)).increment();
  }

  /** Starts a client's meters at zero. Applications without clients have none of them. */
  @Override
  public void clientConfigured(String client, Supplier<Number> waiting) {
    if (registry.find("ratelimit.client.waiting").gauge() == null) {
      Gauge.builder("ratelimit.client.waiting", waiting)
          .description("Outbound calls that are waiting on this node")
          .register(registry);
    }
    Arrays.stream(WaitOutcome.values()).forEach(outcome -> waits(client, outcome));
    Arrays.stream(PauseCause.values()).forEach(cause -> pauses(client, cause));
    retries(client);
  }

  @Override
  public void clientWaited(String client, WaitOutcome outcome, long nanos) {
    waits(client, outcome).record(nanos, TimeUnit.NANOSECONDS);
  }

  @Override
  public void clientPaused(String client, PauseCause cause, Duration time) {
    pauses(client, cause).record(time);
  }

  @Override
  public void clientRetried(String client) {
    retries(client).increment();
  }

  private Timer waits(String client, WaitOutcome outcome) {
    return Timer.builder("ratelimit.client.waits")
        .description("How long each attempt at an outbound call waited")
        .tags("client", client, "outcome", tag(outcome))
        .register(registry);
  }

  private Timer pauses(String client, PauseCause cause) {
    return Timer.builder("ratelimit.client.pauses")
        .description("The pauses that responses to this node have caused")
        .tags("client", client, "cause", tag(cause))
        .register(registry);
  }

  private Counter retries(String client) {
    return Counter.builder("ratelimit.client.retries")
        .description("Outbound calls that were sent again after a 429")
        .tag("client", client)
        .register(registry);
  }

  private void dropped(String kind, Engine engine, ToLongFunction<MemoryUsage> total) {
    FunctionCounter.builder(
            "ratelimit.memory.dropped",
            engine,
            running -> (double) total.applyAsLong(running.memoryUsage()))
        .description(
            "Counts in use that were dropped because the node's memory for counts was full")
        .tag("kind", kind)
        .register(registry);
  }

  private void attach(Allowance allowance) {
    allowance.attachMeters(
        Arrays.stream(DecisionSource.values())
            .flatMap(
                source ->
                    Stream.of(counter(allowance, true, source), counter(allowance, false, source)))
            .<Runnable>map(counter -> counter::increment)
            .toList());
  }

  private Counter counter(Allowance allowance, boolean allowed, DecisionSource source) {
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
