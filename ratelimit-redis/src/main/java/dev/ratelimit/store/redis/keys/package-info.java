/** The names and hash tags of keys in Redis. They are part of the stored format. */
@NullMarked
package dev.ratelimit.store.redis.keys;

import org.jspecify.annotations.NullMarked;
