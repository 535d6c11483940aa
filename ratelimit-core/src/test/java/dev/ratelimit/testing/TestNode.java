package dev.ratelimit.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.admin.events.EventPublisher;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Checks;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.policy.AccessList;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.runtime.EngineListener;
import dev.ratelimit.runtime.EngineSettings;
import dev.ratelimit.store.memory.MemoryLimits;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** An engine on a scripted store and manual time. Calls to the store time out after 250 ms. */
public final class TestNode {

  public final ManualTime time;
  public final ScriptedStore store;
  public final Engine engine;

  public final PolicyRegistry policies;
  private final List<RateLimitEvent> events = new CopyOnWriteArrayList<>();
  private final EventPublisher publisher = new EventPublisher(events::add);

  public TestNode(TestPolicy... policies) {
    this(1, policies);
  }

  public TestNode(int shards, TestPolicy... policies) {
    this(new ManualTime(), shards, policies);
  }

  /** Joins another node's fleet. */
  public TestNode(TestNode other, TestPolicy... policies) {
    this(other.time, other.store, policies);
  }

  private TestNode(ManualTime time, int shards, TestPolicy... policies) {
    this(time, new ScriptedStore(time, shards), policies);
  }

  private TestNode(ManualTime time, ScriptedStore store, TestPolicy... configured) {
    List<Policy> built = Arrays.stream(configured).map(TestPolicy::build).toList();
    this.time = time;
    this.store = store;
    this.policies =
        new PolicyRegistry(
            TestPolicy.TIERS,
            built.get(0).behavior(),
            ZoneOffset.UTC,
            built,
            new AccessList(Set.of(), Set.of(), TestPolicy.TIERS));
    this.engine =
        new Engine(
            policies,
            store,
            new EngineSettings(
                Duration.ofMillis(250),
                Duration.ofHours(1),
                new MemoryLimits(100_000, Long.MAX_VALUE),
                4),
            time,
            name -> time,
            change -> {},
            new EngineListener() {},
            publisher);
    engine.warmUp();
  }

  public Policy policy(String name) {
    return policies.named(name);
  }

  public Charge charge(String policy, String key, long cost) {
    return policy(policy).charge(new Caller(key, null), cost);
  }

  public CompletableFuture<Reservation> start(AcquireOptions options, Charge... charges) {
    return engine.limiter().acquire(List.of(charges), options, new Waiter());
  }

  /** Decides charges that need no time to pass. */
  public Reservation decide(AcquireOptions options, Charge... charges) {
    CompletableFuture<Reservation> decision = start(options, charges);
    assertThat(decision).isCompleted();
    return decision.join();
  }

  public Reservation spend(String policy, String key, long cost) {
    return decide(AcquireOptions.SPEND, charge(policy, key, cost));
  }

  public Reservation hold(String policy, String key, long cost) {
    return decide(AcquireOptions.HOLD, charge(policy, key, cost));
  }

  /** Returns what is left of the policy's first limit, as the store has it. */
  public long stored(String policy, String key) {
    Charge charge = charge(policy, key, 1);
    return store.decide(Checks.of(List.of(charge), AcquireOptions.PEEK)).join().get(0).remaining();
  }

  /** Returns the events of one type, once all earlier ones have been published. */
  public <T> List<T> events(Class<T> type) {
    RateLimitEvent marker = new RateLimitEvent.StoreLost("marker", "");
    publisher.aboutStore(marker);
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .until(() -> events.remove(marker));
    return events.stream().filter(type::isInstance).map(type::cast).toList();
  }
}
