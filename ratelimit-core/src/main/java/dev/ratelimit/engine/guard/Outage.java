package dev.ratelimit.engine.guard;

import dev.ratelimit.store.StoreException;
import java.time.Instant;

/**
 * A time in which the store, or a part of it, is not counting.
 *
 * @param reason of the latest failure
 * @param message of the latest failure
 */
public record Outage(
    Instant since, StoreException.Reason reason, String message, int shardsDown, int shardCount) {}
