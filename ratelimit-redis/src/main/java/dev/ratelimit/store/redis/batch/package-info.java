/** Combines concurrent decisions into calls of {@code decide.lua}. */
@NullMarked
package dev.ratelimit.store.redis.batch;

import org.jspecify.annotations.NullMarked;
