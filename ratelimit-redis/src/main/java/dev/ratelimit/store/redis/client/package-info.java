/** Connections through Lettuce and Jedis. */
@NullMarked
package dev.ratelimit.store.redis.client;

import org.jspecify.annotations.NullMarked;
