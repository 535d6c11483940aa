package dev.ratelimit.store.redis;

import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link RedisStore} uses its Redis.
 *
 * @param timeout how long requests wait, after which a call that reaches Redis charges nothing
 * @param applicationClock the clock to decide by, or null for Redis's own
 */
public record RedisOptions(
    String keyPrefix, Sharded sharded, Duration timeout, @Nullable MicroClock applicationClock) {}
