package dev.ratelimit.store.memory;

/**
 * How much a {@link MemoryStore} holds.
 *
 * @param maxKeys one for each key and limit
 * @param maxBytes by an estimate of each count's share of the heap
 */
public record MemoryLimits(long maxKeys, long maxBytes) {}
