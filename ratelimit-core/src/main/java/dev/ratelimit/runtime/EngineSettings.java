package dev.ratelimit.runtime;

import dev.ratelimit.store.memory.MemoryLimits;
import java.time.Duration;

/**
 * The settings that the engine itself reads.
 *
 * @param storeTimeout how long a call waits for Redis
 * @param syncInterval how often this node polls for overrides and resets
 * @param memory how much the memory store holds
 * @param maxWaiting how many callers may wait for a slot or for allowance
 */
public record EngineSettings(
    Duration storeTimeout, Duration syncInterval, MemoryLimits memory, int maxWaiting) {}
