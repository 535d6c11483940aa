/**
 * The one way to decide. {@link dev.ratelimit.engine.Limiter} takes charges, passes them through
 * the stages, and gives a future of a {@link dev.ratelimit.engine.Reservation}. Nothing in it
 * blocks.
 */
@NullMarked
package dev.ratelimit.engine;

import org.jspecify.annotations.NullMarked;
