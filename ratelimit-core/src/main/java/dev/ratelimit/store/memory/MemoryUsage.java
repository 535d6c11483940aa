package dev.ratelimit.store.memory;

/**
 * What a {@link MemoryStore} holds, and what it has evicted.
 *
 * @param droppedCounts counts in use that no other store had
 * @param droppedCopies copies of Redis's counts, kept for an outage
 */
public record MemoryUsage(long keys, long bytes, long droppedCounts, long droppedCopies) {}
