/** The caches and guards between requests and the application's resolvers. */
@NullMarked
package dev.ratelimit.lookup;

import org.jspecify.annotations.NullMarked;
