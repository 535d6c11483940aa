/** Policies, all-or-none charging, remembered refusals and outage handling. */
@NullMarked
package dev.ratelimit.engine;

import org.jspecify.annotations.NullMarked;
