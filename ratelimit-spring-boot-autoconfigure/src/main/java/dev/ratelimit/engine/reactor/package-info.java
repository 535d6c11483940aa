/** The blocking engine behind Reactor's types. Loaded only where Reactor is present. */
@NullMarked
package dev.ratelimit.engine.reactor;

import org.jspecify.annotations.NullMarked;
