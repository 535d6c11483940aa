package dev.ratelimit.store.redis;

import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link RedisStore} uses its Redis.
 *
 * @param spreadGlobal whether each global policy is placed by its name, and not in the first shard
 * @param timeout how long requests wait, after which a call that reaches Redis charges nothing
 * @param applicationClock the clock to decide by, or null for Redis's own
 */
public record RedisOptions(
    String keyPrefix,
    Sharded sharded,
    boolean spreadGlobal,
    Duration timeout,
    @Nullable MicroClock applicationClock) {}
