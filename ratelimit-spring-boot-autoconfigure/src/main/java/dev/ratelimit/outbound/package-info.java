/** Adapts Spring's HTTP clients to the engine's outbound calls. */
@NullMarked
package dev.ratelimit.outbound;

import org.jspecify.annotations.NullMarked;
