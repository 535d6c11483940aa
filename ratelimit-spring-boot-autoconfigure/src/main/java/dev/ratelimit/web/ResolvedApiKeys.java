package dev.ratelimit.web;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.runtime.ThreadPool;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.memory.MemoryStore;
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
 * Stands between requests and an {@link ApiKeyResolver}: it caches answers under the keys' digests,
 * bounds lookups, and keeps known customers on their plan while the resolver cannot answer.
 */
public final class ResolvedApiKeys {
  private static final Log log = LogFactory.getLog(ResolvedApiKeys.class);

  private static final int LONGEST_KEY = 2_048;
  private static final int MAX_KNOWN = 100_000;
  private static final int MAX_UNKNOWN = 10_000;

  // Together fewer than the ten connections of Boot's default pool.
  private static final int FIRST_LOOKUPS = 5;
  private static final int REFRESHES = 3;

  private static final long GRACE_MICROS = TimeUnit.MINUTES.toMicros(15);
  private static final long RETRY_MICROS = TimeUnit.SECONDS.toMicros(1);

  /** The resolver's last answer on a key that has an owner, and when a refresh last failed. */
  private record Known(Caller owner, long askedMicros, long failedMicros) {}

  private record Lookup(CompletableFuture<Void> done, long startNanos, long startMicros) {}

  private final ApiKeyResolver resolver;
  private final long ttlMicros;
  private final MicroClock clock;
  private final UnknownKeyThrottle throttle;

  // Apart, so that no flood of invented keys keeps a revoked one from being refreshed.
  private final Bulkhead firstLookups;
  private final Bulkhead refreshes;

  /** Entries outlive their use, since a key that once had an owner is not an invented one. */
  private final Cache<String, Known> known =
      Caffeine.newBuilder().maximumSize(MAX_KNOWN).executor(Runnable::run).build();

  /** Apart from the known ones, which a flood of invented keys must not push out. */
  private final Cache<String, Boolean> unknown;

  /** So that a burst with one key makes one lookup. Bounded by the bulkheads. */
  private final Map<String, Lookup> inProgress = new ConcurrentHashMap<>();

  private final RareWarning warning = new RareWarning();

  /**
   * Guards a resolver.
   *
   * @param counts for the rations of lookups
   * @param pool the server's threads, or null if they cannot make up for those that wait
   */
  public ResolvedApiKeys(
      ApiKeyResolver resolver,
      Duration timeToLive,
      MicroClock clock,
      MemoryStore counts,
      @Nullable ThreadPool pool) {
    this.resolver = resolver;
    this.ttlMicros = TimeUnit.MICROSECONDS.convert(timeToLive);
    this.clock = clock;
    this.throttle = new UnknownKeyThrottle(counts);
    this.unknown =
        Caffeine.newBuilder()
            .maximumSize(MAX_UNKNOWN)
            .expireAfterWrite(timeToLive)
            .ticker(() -> clock.nowMicros() * 1_000)
            .executor(Runnable::run)
            .build();
    int places = pool == null ? 50 : 1_000;
    ThreadPool threads = pool == null ? change -> {} : pool;
    this.firstLookups =
        new Bulkhead(
            FIRST_LOOKUPS, Duration.ofSeconds(5), Duration.ofSeconds(30), places, threads, clock);
    this.refreshes =
        new Bulkhead(
            REFRESHES, Duration.ofMillis(500), Duration.ofSeconds(1), places, threads, clock);
  }

  @Nullable Caller find(String key, String digest, Supplier<LimitKey> sender) {
    Known last = known.getIfPresent(digest);
    if (last != null && ageMicros(last.askedMicros) < ttlMicros) {
      return last.owner;
    }
    LimitKey address = sender.get();
    if (key.length() <= LONGEST_KEY && mayLookUp(digest, address)) {
      NonBlocking.mayBlock();
      Bulkhead bulkhead = ownerOf(last) == null ? firstLookups : refreshes;
      if (running(digest) == null && !bulkhead.run(() -> lookUp(key, digest, address))) {
        warn(() -> "The ApiKeyResolver is too slow for the keys that arrive.");
      }
      Lookup shared = running(digest);
      if (shared != null) {
        bulkhead.await(shared.done, shared.startNanos);
      }
    }
    return ownerOf(known.getIfPresent(digest));
  }

  void forget() {
    known.invalidateAll();
    unknown.invalidateAll();
    throttle.forget();
  }

  private boolean mayLookUp(String digest, LimitKey address) {
    Known last = known.getIfPresent(digest);
    if (last != null) {
      return ageMicros(last.askedMicros) >= ttlMicros
          && ageMicros(last.failedMicros) >= RETRY_MICROS
          && throttle.allowRefresh();
    }
    if (unknown.getIfPresent(digest) != null) {
      return false;
    }
    boolean allowed = throttle.allowFor(address);
    if (!allowed) {
      warn(() -> "So many API keys have no owner that some are not looked up.");
    }
    return allowed;
  }

  /** Does nothing if another thread is at it. */
  private void lookUp(String key, String digest, LimitKey address) {
    Lookup mine = new Lookup(new CompletableFuture<>(), System.nanoTime(), clock.nowMicros());
    if (!mine.equals(
        inProgress.merge(digest, mine, (other, unused) -> isOverdue(other) ? mine : other))) {
      return;
    }
    try {
      // While this thread waited, the answer may have come or the ration run out.
      if (mayLookUp(digest, address)) {
        ask(key, digest, address, mine);
      }
    } finally {
      inProgress.remove(digest, mine);
      mine.done.complete(null);
    }
  }

  private void ask(String key, String digest, LimitKey address, Lookup lookup) {
    try {
      Caller owner = resolver.resolve(key).orElse(null);
      if (!lookup.equals(inProgress.get(digest))) {
        // It was overdue, and a later lookup knows better.
        return;
      }
      if (owner != null) {
        known.put(digest, new Known(owner, clock.nowMicros(), 0));
      } else {
        unknown.put(digest, true);
        if (known.asMap().remove(digest) == null) {
          throttle.countFor(address);
        }
      }
    } catch (Exception e) {
      // A resolver in Kotlin can throw checked ones too.
      if (known
              .asMap()
              .computeIfPresent(
                  digest,
                  (unused, last) -> new Known(last.owner, last.askedMicros, clock.nowMicros()))
          == null) {
        throttle.countFor(address);
      } else {
        throttle.countFailedRefresh();
      }
      // Without the message, which may quote the key.
      warn(
          () ->
              "The ApiKeyResolver threw %s at %s."
                  .formatted(
                      e.getClass().getName(), Arrays.stream(e.getStackTrace()).limit(3).toList()));
    }
  }

  private @Nullable Lookup running(String digest) {
    Lookup lookup = inProgress.get(digest);
    return lookup == null || isOverdue(lookup) ? null : lookup;
  }

  private boolean isOverdue(Lookup lookup) {
    return ageMicros(lookup.startMicros) >= Bulkhead.OVERDUE_MICROS;
  }

  private @Nullable Caller ownerOf(@Nullable Known last) {
    return last != null && ageMicros(last.askedMicros) - GRACE_MICROS < ttlMicros
        ? last.owner
        : null;
  }

  /** A clock that steps back must not keep an answer fresh. */
  private long ageMicros(long thenMicros) {
    return Math.abs(clock.nowMicros() - thenMicros);
  }

  private void warn(Supplier<String> problem) {
    if (warning.claim()) {
      log.warn(
          problem.get()
              + " Known keys keep their last answer for a while; others count as unknown.");
    }
  }
}
