package dev.ratelimit.store;

/** A cost against one count. Zero only looks, and a negative cost is a refund; both always fit. */
public record Check(Counter counter, Subject subject, long cost) {}
