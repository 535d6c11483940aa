/**
 * The decision engine. {@link dev.ratelimit.engine.Limiter} takes charges, passes them through the
 * stages, and returns a future of a {@link dev.ratelimit.engine.Reservation}. Nothing in it blocks.
 */
@NullMarked
package dev.ratelimit.engine;

import org.jspecify.annotations.NullMarked;
