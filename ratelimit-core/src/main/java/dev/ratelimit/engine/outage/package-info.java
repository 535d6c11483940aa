/** Carries counts through an outage of Redis, and brings Redis up to date afterwards. */
@NullMarked
package dev.ratelimit.engine.outage;

import org.jspecify.annotations.NullMarked;
