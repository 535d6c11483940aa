/** Reads and writes overrides and record sets in Redis. */
@NullMarked
package dev.ratelimit.store.redis.records;

import org.jspecify.annotations.NullMarked;
