package dev.ratelimit.runtime;

import dev.ratelimit.admin.AdminStore;
import dev.ratelimit.admin.LimiterAdmin;
import dev.ratelimit.admin.LocalState;
import dev.ratelimit.admin.UsageReader;
import dev.ratelimit.admin.events.EventDetector;
import dev.ratelimit.admin.events.EventPublisher;
import dev.ratelimit.admin.events.QuotaWarnings;
import dev.ratelimit.engine.Adjustments;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Limiter;
import dev.ratelimit.engine.Permits;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.engine.Stores;
import dev.ratelimit.engine.WaitQueue;
import dev.ratelimit.engine.guard.GuardedStore;
import dev.ratelimit.engine.guard.Outage;
import dev.ratelimit.engine.lease.LeaseStage;
import dev.ratelimit.engine.lease.Leases;
import dev.ratelimit.engine.outage.Recovery;
import dev.ratelimit.engine.outbound.OutboundLimiter;
import dev.ratelimit.engine.stage.AllOrNone;
import dev.ratelimit.engine.stage.BanStage;
import dev.ratelimit.engine.stage.FallbackStage;
import dev.ratelimit.engine.stage.RejectionCache;
import dev.ratelimit.engine.stage.ShadowStage;
import dev.ratelimit.engine.stage.ShardSplitStage;
import dev.ratelimit.engine.stage.ShareStage;
import dev.ratelimit.engine.stage.StoreStage;
import dev.ratelimit.engine.stage.UncountedStage;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.store.memory.MemoryUsage;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Puts the stages, stores and listeners together, and starts and stops them. */
public final class Engine implements AutoCloseable {

  private static final long MEMORY_SWEEP_MICROS = 100_000;
  private static final long CLIENT_REFRESH_MICROS = 5_000_000;

  /**
   * Runs timeouts and ends waits. It has its own thread, because the watchdog treats a late timer
   * as a stall of the JVM.
   */
  private final Scheduler timers;

  private final Scheduler background;

  /** The only thread that may block. It syncs overrides and top keys with the other nodes. */
  private final Scheduler sync;

  private final PolicyRegistry policies;
  private final ThreadPool threads;
  private final MemoryStore memory;

  /** Null if {@link #memory} is the configured store. */
  private final @Nullable GuardedStore redis;

  private final @Nullable Recovery recovery;
  private final RejectionCache rejections;
  private final Leases leases;
  private final Permits permits;
  private final WaitQueue waits;
  private final EventDetector detector;
  private final QuotaWarnings quotaWarnings;
  private final LimiterAdmin admin;
  private final Limiter limiter;
  private final OutboundLimiter outbound;
  private final AtomicBoolean started = new AtomicBoolean();

  /**
   * Assembles an engine.
   *
   * @param remote the shared store, or null to count in memory
   * @param schedulers gives a scheduler, by the prefix of its thread's name
   * @param threads is notified when one of its threads starts or ends a long wait
   */
  public Engine(
      PolicyRegistry policies,
      @Nullable Store remote,
      EngineSettings settings,
      MicroClock clock,
      Function<String, Scheduler> schedulers,
      ThreadPool threads,
      EngineListener meters,
      EventPublisher events) {
    this.policies = policies;
    this.threads = threads;
    this.timers = schedulers.apply("ratelimit-timers-");
    this.background = schedulers.apply("ratelimit-background-");
    this.sync = schedulers.apply("ratelimit-sync-");
    this.memory = new MemoryStore(clock, settings.memory());
    this.redis =
        remote == null
            ? null
            : new GuardedStore(remote, settings.storeTimeout(), timers, meters, events::aboutStore);
    this.recovery = redis == null ? null : new Recovery(redis, memory, background, meters);
    Stores stores = recovery != null ? recovery.stores() : new Stores(memory, memory);
    this.rejections = new RejectionCache(clock);
    this.leases = new Leases(stores.primary(), clock, background);
    this.permits = new Permits(stores, background);
    this.waits = new WaitQueue(settings.maxWaiting(), timers);
    this.detector = new EventDetector(events, clock);
    this.quotaWarnings = new QuotaWarnings(events, stores.primary());
    MemoryStore fallback = redis == null ? null : memory;
    this.admin =
        new LimiterAdmin(
            new AdminStore(
                remote != null ? remote : memory,
                redis,
                recovery == null ? null : recovery.losses()),
            policies,
            clock,
            sync,
            settings.syncInterval(),
            new LocalState(leases, rejections, quotaWarnings, fallback),
            new UsageReader(policies, stores.primary(), fallback, clock));

    DecisionListener listener =
        DecisionListener.of(meters, admin, detector, quotaWarnings, rejections);
    Adjustments adjustments = new Adjustments(stores, permits, listener);
    this.limiter =
        new Limiter(
            stages(stores, new AllOrNone(adjustments), listener),
            permits,
            adjustments,
            waits,
            timers,
            listener);
    this.outbound =
        new OutboundLimiter(limiter, stores, settings.maxWaiting(), clock, timers, meters);
  }

  /** Builds the stages from the last to the first. */
  private Stage stages(Stores stores, AllOrNone allOrNone, DecisionListener listener) {
    Stage stage = new StoreStage(stores.primary(), DecisionSource.STORE, permits);
    if (redis != null && recovery != null) {
      stage =
          new FallbackStage(
              stage,
              new ShareStage(
                  new StoreStage(memory, DecisionSource.FALLBACK, permits), memory, leases::nodes),
              recovery::replayLater);
      stage = new ShardSplitStage(stage, redis, allOrNone);
      stage = rejections.before(stage);
      stage = new LeaseStage(stage, leases, allOrNone);
    }
    stage = new BanStage(stage, stores, listener);
    stage = new UncountedStage(stage);
    return new ShadowStage(stage);
  }

  public Limiter limiter() {
    return limiter;
  }

  public OutboundLimiter outbound() {
    return outbound;
  }

  /** Returns a waiter for one decision on the current thread. */
  public BlockingWaiter blockingWaiter() {
    return new BlockingWaiter(threads);
  }

  public LimiterAdmin admin() {
    return admin;
  }

  public WaitQueue waits() {
    return waits;
  }

  public Leases leases() {
    return leases;
  }

  /** Returns the current outage, or null if there is none. */
  public @Nullable Outage outage() {
    return redis == null ? null : redis.outage();
  }

  /** Returns Redis's {@code maxmemory-policy} if it can evict keys, and otherwise null. */
  public @Nullable String evictionPolicy() {
    return redis == null ? null : redis.evictionPolicy();
  }

  public MemoryUsage memoryUsage() {
    return memory.usage();
  }

  /** Returns how many counts are waiting to be replayed to Redis. */
  public int pendingReplay() {
    return recovery == null ? 0 : recovery.pending();
  }

  /** Gets ready for the first request. It blocks, for a few seconds at most. */
  public void warmUp() {
    warmUp(policies.all());
  }

  /** Switches to the policies of changed settings. Existing counts are kept. */
  public void switchTo(PolicyRegistry next) {
    if (!next.all().isEmpty()) {
      warmUp(next.all());
    }
    admin.overrides().carryOver(next, () -> policies.switchTo(next));
  }

  /** Forgets all that the memory store has counted, and the overrides in it. For tests. */
  public void clear() {
    memory.clear();
    admin.overrides().sync();
    admin.topKeys().clear();
    detector.clear();
    outbound.clear();
    quotaWarnings.clear();
  }

  @Override
  public void close() {
    sync.close();
    waits.close();
    outbound.close();
    leases.close().join();
    permits.releaseAll().join();
    if (recovery != null) {
      recovery.finish();
    }
    if (redis != null) {
      redis.close();
    }
    background.close();
    timers.close();
  }

  /** Gets ready for these policies, which need not be in the registry. It blocks. */
  public void warmUp(List<Policy> coming) {
    if (!started.getAndSet(true)) {
      // Decisions sweep too, but after an outage there are none in the memory store.
      background.repeat(
          () -> CompletableFuture.runAsync(memory::sweep, Runnable::run), MEMORY_SWEEP_MICROS);
      if (recovery != null) {
        recovery.start();
        background.repeat(outbound::refreshCounts, CLIENT_REFRESH_MICROS);
      }
    }
    if (redis == null) {
      return;
    }
    List<Allowance> allowances =
        coming.stream().flatMap(policy -> policy.allowances().stream()).toList();
    boolean countsNodes =
        allowances.stream()
            .anyMatch(
                allowance ->
                    allowance.consistency() != Consistency.EXACT
                        || allowance.policy().behavior().onStoreFailure() == OnStoreFailure.SHARE);
    for (Allowance allowance : allowances) {
      BanRule.Counters ban = allowance.policy().banCounters();
      redis.registerProbes(allowance.limits().list());
      redis.registerProbes(ban == null ? List.of() : List.of(ban.refusals().limit()));
    }
    redis.registerProbes(countsNodes ? List.of(Leases.nodeLimit()) : List.of());
    redis.warmUp().join();
    if (countsNodes) {
      leases.warmUp().join();
    }
    admin.start();
  }
}
