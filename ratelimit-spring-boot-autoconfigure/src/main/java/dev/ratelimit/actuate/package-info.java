/** Meters and the Actuator endpoint. */
@NullMarked
package dev.ratelimit.actuate;

import org.jspecify.annotations.NullMarked;
