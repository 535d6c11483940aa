package dev.ratelimit.lookup;

import dev.ratelimit.runtime.ThreadPool;
import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a resolver's cache needs from its surroundings.
 *
 * @param timeToLive how long an answer is used before the resolver is asked again
 * @param pool the server's threads, or null if they cannot make up for those that wait
 */
public record LookupSettings(Duration timeToLive, MicroClock clock, @Nullable ThreadPool pool) {}
