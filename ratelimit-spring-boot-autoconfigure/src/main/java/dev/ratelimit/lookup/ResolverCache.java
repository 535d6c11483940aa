package dev.ratelimit.lookup;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.Caller;
import dev.ratelimit.runtime.ThreadPool;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.threads.NonBlocking;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Caches the answers of one of the application's resolvers, and bounds the concurrent lookups.
 * While the resolver fails, the last answer stays in use.
 */
final class ResolverCache<K, V> {

  private static final Log log = LogFactory.getLog(ResolverCache.class);
  private static final int MAX_KNOWN = 250_000;

  // Together these use fewer than the ten connections of Boot's default database pool.
  private static final int FIRST_LOOKUPS = 5;
  private static final int REFRESHES = 3;

  private static final long RETRY_MICROS = TimeUnit.SECONDS.toMicros(1);

  /** One question for the resolver. */
  interface Query<V> {
    /** Calls the resolver. Returns null if the key is unknown to it. */
    @Nullable Answer<V> ask();

    /** Returns whether the resolver may be asked about a key that has no last answer. */
    boolean allowsFirstLookup();

    /** Called when such a lookup has failed. */
    void onFirstLookupFailed();

    /**
     * Called when the key is unknown to the resolver. It is the first lookup if nothing was cached.
     */
    default void onNoAnswer(boolean first) {}
  }

  /** A value, and the caller whom it is about. */
  record Answer<V>(Caller caller, V value) {}

  /** An answer, which is not current if the resolver could not be asked again. */
  record Found<V>(V value, boolean current) {}

  /** Shared by all entries about one caller, so that a refresh reaches them without a search. */
  private static final class Owner<V> {
    volatile long refreshedAt;
    volatile @Nullable String tier;
    volatile @Nullable V latest;

    /** The number of refreshes before the latest answer. */
    volatile long answeredAt;
  }

  /**
   * The last answer on a key.
   *
   * @param refreshesBefore the number of refreshes before the lookup began
   * @param failedMicros when a later lookup last failed
   */
  private record Known<V>(
      V value, Owner<V> owner, long refreshesBefore, long askedMicros, long failedMicros) {

    Known<V> failedAt(long micros) {
      return new Known<>(value, owner, refreshesBefore, askedMicros, micros);
    }
  }

  private record Lookup(
      CompletableFuture<Void> done, Thread thread, long startNanos, long startMicros) {}

  private final String resolverName;
  private final long ttlMicros;
  private final MicroClock clock;
  private final LookupThrottle throttle;

  // Separate bulkheads, so that a flood of unknown keys cannot delay the refresh of a revoked key.
  private final Bulkhead firstLookups;
  private final Bulkhead refreshes;

  /**
   * Entries stay after their time to live, so that a key that once had an answer is never throttled
   * as unknown.
   */
  private final Cache<K, Known<V>> known =
      Caffeine.newBuilder().maximumSize(MAX_KNOWN).executor(Runnable::run).build();

  /** By the caller's id. Each lasts as long as an entry refers to it. */
  private final Cache<String, Owner<V>> owners =
      Caffeine.newBuilder().weakValues().executor(Runnable::run).build();

  /** Lets concurrent requests with one key share one lookup. Bounded by the bulkheads. */
  private final Map<K, Lookup> inProgress = new ConcurrentHashMap<>();

  private final RareWarning warning = new RareWarning();

  // Changed under this object's monitor.
  private volatile long refreshCount;
  private volatile long allRefreshedAt;

  ResolverCache(Class<?> resolverType, LookupSettings settings, LookupThrottle throttle) {
    this.resolverName = resolverType.getSimpleName();
    this.ttlMicros = TimeUnit.MICROSECONDS.convert(settings.timeToLive());
    this.clock = settings.clock();
    this.throttle = throttle;
    int maxWaiters = settings.pool() == null ? 50 : 1_000;
    ThreadPool threads = requireNonNullElse(settings.pool(), change -> {});
    this.firstLookups =
        new Bulkhead(
            FIRST_LOOKUPS,
            Duration.ofSeconds(5),
            Duration.ofSeconds(30),
            maxWaiters,
            threads,
            clock);
    this.refreshes =
        new Bulkhead(
            REFRESHES, Duration.ofMillis(500), Duration.ofSeconds(1), maxWaiters, threads, clock);
  }

  /** Returns the answer if it needs no lookup, and otherwise null. */
  @Nullable V fresh(K key) {
    Known<V> last = known.getIfPresent(key);
    return last != null && isFresh(last) ? last.value : null;
  }

  /**
   * Asks the resolver if it may, which blocks. Returns the latest answer, or null if there is none.
   */
  @Nullable Found<V> find(K key, Query<V> query) {
    Known<V> before = known.getIfPresent(key);
    if (mayLookUp(key, query)) {
      NonBlocking.mayBlock();
      Bulkhead bulkhead = known.getIfPresent(key) == null ? firstLookups : refreshes;
      if (running(key) == null && !bulkhead.run(() -> lookUp(key, query))) {
        warn(() -> "The %s is too slow to keep up with the requests.".formatted(resolverName));
      }
      Lookup shared = running(key);
      // A resolver that calls an annotated bean must not wait for itself.
      if (shared != null && !shared.thread.equals(Thread.currentThread())) {
        bulkhead.await(shared.done, shared.startNanos);
      }
    }
    Known<V> last = known.getIfPresent(key);
    return last == null
        ? null
        : new Found<>(
            last.value, isFresh(last) || before == null || last.askedMicros != before.askedMicros);
  }

  /** Returns the latest answer about a caller, under whichever key. */
  @Nullable V latestAbout(String callerId) {
    Owner<V> owner = owners.getIfPresent(callerId);
    return owner == null ? null : owner.latest;
  }

  /** Returns whether the application has said that the latest answer about a caller has changed. */
  boolean isSuperseded(String callerId) {
    Owner<V> owner = owners.getIfPresent(callerId);
    return owner != null && owner.answeredAt < owner.refreshedAt;
  }

  /** Returns the tier in the latest answer about a caller, if this node has one. */
  @Nullable String lastTierOf(String callerId) {
    Owner<V> owner = owners.getIfPresent(callerId);
    return owner == null || isSuperseded(callerId) ? null : owner.tier;
  }

  /** Makes the next request of a caller ask the resolver again. */
  synchronized void refresh(String callerId) {
    long count = nextRefresh();
    Owner<V> owner = owners.getIfPresent(callerId);
    if (owner != null) {
      owner.refreshedAt = count;
    }
  }

  synchronized void refreshAll() {
    allRefreshedAt = nextRefresh();
  }

  void forget() {
    known.invalidateAll();
    owners.invalidateAll();
    throttle.forget();
  }

  void warn(Supplier<String> problem) {
    if (warning.claim()) {
      log.warn(
          problem.get()
              + " Cached API keys and contracts stay in use. Others are treated as unknown until a lookup succeeds.");
    }
  }

  private synchronized long nextRefresh() {
    refreshCount = refreshCount + 1;
    return refreshCount;
  }

  private boolean isFresh(Known<V> last) {
    return ageMicros(last.askedMicros) < ttlMicros
        && last.refreshesBefore >= Math.max(last.owner.refreshedAt, allRefreshedAt);
  }

  private boolean mayLookUp(K key, Query<V> query) {
    Known<V> last = known.getIfPresent(key);
    return last == null
        ? query.allowsFirstLookup()
        : !isFresh(last) && ageMicros(last.failedMicros) >= RETRY_MICROS && throttle.allowRefresh();
  }

  /** Looks the key up, unless another thread is already doing so. */
  private void lookUp(K key, Query<V> query) {
    Lookup mine =
        new Lookup(
            new CompletableFuture<>(),
            Thread.currentThread(),
            System.nanoTime(),
            clock.nowMicros());
    if (!mine.equals(
        inProgress.merge(key, mine, (other, unused) -> isOverdue(other) ? mine : other))) {
      return;
    }
    try {
      // While this thread waited, the answer may have arrived or the throttle may have closed.
      if (mayLookUp(key, query)) {
        ask(key, query, mine);
      }
    } finally {
      inProgress.remove(key, mine);
      mine.done.complete(null);
    }
  }

  private void ask(K key, Query<V> query, Lookup lookup) {
    long refreshesBefore = refreshCount;
    try {
      Answer<V> answer = query.ask();
      if (!lookup.equals(inProgress.get(key))) {
        // This lookup was overdue, and a later one has replaced it.
        return;
      }
      if (answer != null) {
        known.put(
            key,
            new Known<>(
                answer.value,
                ownerOf(answer, refreshesBefore),
                refreshesBefore,
                clock.nowMicros(),
                0));
      } else {
        query.onNoAnswer(known.asMap().remove(key) == null);
      }
    } catch (Exception e) {
      // A resolver in Kotlin can also throw checked exceptions.
      if (known.asMap().computeIfPresent(key, (unused, last) -> last.failedAt(clock.nowMicros()))
          == null) {
        query.onFirstLookupFailed();
      } else {
        throttle.countFailedRefresh();
      }
      // The exception's message is left out, because it may contain an API key.
      warn(
          () ->
              "The %s threw %s at %s."
                  .formatted(
                      resolverName,
                      e.getClass().getName(),
                      Arrays.stream(e.getStackTrace()).limit(3).toList()));
    }
  }

  /**
   * Records the answer for its caller. A caller who is new to the cache may have been refreshed
   * during the lookup, so any refresh in that time makes the answer stale.
   */
  private synchronized Owner<V> ownerOf(Answer<V> answer, long refreshesBefore) {
    Caller caller = answer.caller;
    Owner<V> owner =
        owners.get(
            caller.id(),
            id -> {
              Owner<V> first = new Owner<>();
              first.refreshedAt = refreshCount;
              return first;
            });
    if (caller.tier() != null) {
      owner.tier = caller.tier();
    }
    owner.latest = answer.value;
    owner.answeredAt = refreshesBefore;
    return owner;
  }

  private @Nullable Lookup running(K key) {
    Lookup lookup = inProgress.get(key);
    return lookup == null || isOverdue(lookup) ? null : lookup;
  }

  private boolean isOverdue(Lookup lookup) {
    return ageMicros(lookup.startMicros) >= Bulkhead.OVERDUE_MICROS;
  }

  /** A clock that steps back must not keep an answer fresh. */
  private long ageMicros(long thenMicros) {
    return Math.abs(clock.nowMicros() - thenMicros);
  }
}
