/** The store in Redis: keys, batching, and the connection that runs the Lua script. */
@NullMarked
package dev.ratelimit.store.redis;

import org.jspecify.annotations.NullMarked;
