/** The store in Redis. It detects how keys must be laid out, and puts its subpackages together. */
@NullMarked
package dev.ratelimit.store.redis;

import org.jspecify.annotations.NullMarked;
