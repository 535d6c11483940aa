/** Connects the Redis store with the settings of a Spring Data connection factory. */
@NullMarked
package dev.ratelimit.store.springdata;

import org.jspecify.annotations.NullMarked;
