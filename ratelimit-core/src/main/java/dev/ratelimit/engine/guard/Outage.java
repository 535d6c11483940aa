package dev.ratelimit.engine.guard;

import dev.ratelimit.store.StoreException;
import java.time.Instant;

/**
 * A period in which this node cannot get decisions from the store, or from some of its shards.
 *
 * @param reason of the latest failure
 * @param message of the latest failure
 */
public record Outage(
    Instant since, StoreException.Reason reason, String message, int shardsDown, int shardCount) {}
