/** Caches and limits the calls to the application's API key and contract resolvers. */
@NullMarked
package dev.ratelimit.lookup;

import org.jspecify.annotations.NullMarked;
