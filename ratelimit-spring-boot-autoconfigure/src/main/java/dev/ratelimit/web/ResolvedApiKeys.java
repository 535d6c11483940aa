package dev.ratelimit.web;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Caches an {@link ApiKeyResolver}'s answers under the keys' digests. */
public final class ResolvedApiKeys {

  private static final Log log = LogFactory.getLog(ResolvedApiKeys.class);

  private static final int SECONDS_TO_SHARE_A_LOOKUP = 5;
  private static final int MAX_KNOWN = 100_000;
  private static final int MAX_UNKNOWN = 10_000;
  private static final long NANOS_BETWEEN_WARNINGS = TimeUnit.MINUTES.toNanos(1);

  private final ApiKeyResolver resolver;

  /** Also holds lookups in progress, so that a burst with one key makes one lookup. */
  private final AsyncCache<String, Caller> known;

  /** Apart from the known ones, which a flood of invented keys must not push out. */
  private final Cache<String, Boolean> unknown;

  private final AtomicLong nextWarningNanos = new AtomicLong(System.nanoTime());

  public ResolvedApiKeys(ApiKeyResolver resolver, Duration timeToLive) {
    this.resolver = resolver;
    this.known =
        Caffeine.newBuilder()
            .maximumSize(MAX_KNOWN)
            .expireAfterWrite(timeToLive)
            .executor(Runnable::run)
            .buildAsync();
    this.unknown =
        Caffeine.newBuilder()
            .maximumSize(MAX_UNKNOWN)
            .expireAfterWrite(timeToLive)
            .executor(Runnable::run)
            .build();
  }

  @Nullable Caller find(String key, String digest) {
    CompletableFuture<Caller> answer = known.getIfPresent(digest);
    if (answer != null) {
      return await(answer);
    }
    if (unknown.getIfPresent(digest) != null) {
      return null;
    }
    CompletableFuture<Caller> mine = new CompletableFuture<>();
    answer = known.asMap().putIfAbsent(digest, mine);
    if (answer != null) {
      return await(answer);
    }
    Caller caller = null;
    try {
      caller = resolver.resolve(key).orElse(null);
      if (caller == null) {
        unknown.put(digest, true);
      }
    } catch (RuntimeException e) {
      warn(e);
    } finally {
      // Caffeine drops a future that completes with null.
      mine.complete(caller);
    }
    return caller;
  }

  /** One stuck lookup must not hold every request with that key. */
  private static @Nullable Caller await(CompletableFuture<Caller> lookup) {
    return (lookup.isDone()
            ? lookup
            : lookup.copy().completeOnTimeout(null, SECONDS_TO_SHARE_A_LOOKUP, TimeUnit.SECONDS))
        .join();
  }

  private void warn(RuntimeException failure) {
    long due = nextWarningNanos.get();
    long now = System.nanoTime();
    if (now - due >= 0 && nextWarningNanos.compareAndSet(due, now + NANOS_BETWEEN_WARNINGS)) {
      // Without the message, which may quote the key.
      log.warn(
          "The ApiKeyResolver threw %s at %s. Keys that it fails on are treated as unknown."
              .formatted(
                  failure.getClass().getName(),
                  Arrays.stream(failure.getStackTrace()).limit(3).toList()));
    }
  }
}
