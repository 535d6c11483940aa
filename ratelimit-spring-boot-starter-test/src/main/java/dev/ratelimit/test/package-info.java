/** Tests an application's limits without Redis and without waiting. */
@NullMarked
package dev.ratelimit.test;

import org.jspecify.annotations.NullMarked;
