package dev.ratelimit.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.runtime.ThreadPool;
import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a resolver's cache needs from its surroundings.
 *
 * @param timeToLive how long an answer is used before the resolver is asked again
 * @param pool the server's thread pool, or null if it cannot grow while threads wait
 */
public record LookupSettings(Duration timeToLive, MicroClock clock, @Nullable ThreadPool pool) {

  /** Returns a bounded cache whose keys expire that long after they are added. */
  Cache<String, Boolean> expiringKeys(int maxSize, Duration lifetime) {
    return Caffeine.newBuilder()
        .maximumSize(maxSize)
        .expireAfterWrite(lifetime)
        .ticker(() -> clock.nowMicros() * 1_000)
        .executor(Runnable::run)
        .build();
  }
}
