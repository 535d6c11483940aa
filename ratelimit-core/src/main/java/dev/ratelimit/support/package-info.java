/** Time, futures, digests and names, for all other packages. */
@NullMarked
package dev.ratelimit.support;

import org.jspecify.annotations.NullMarked;
