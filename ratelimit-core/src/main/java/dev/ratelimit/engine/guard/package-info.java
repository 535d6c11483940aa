/** The timeout and the circuit breaker around a store that can fail. */
@NullMarked
package dev.ratelimit.engine.guard;

import org.jspecify.annotations.NullMarked;
