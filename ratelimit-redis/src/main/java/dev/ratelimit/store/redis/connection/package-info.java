/** Opens connections to Redis, and routes each call to the server that holds its keys. */
@NullMarked
package dev.ratelimit.store.redis.connection;

import org.jspecify.annotations.NullMarked;
