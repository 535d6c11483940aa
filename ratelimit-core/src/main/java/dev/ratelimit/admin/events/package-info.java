/** Detects refusals, bans and quota warnings, and publishes them as events. */
@NullMarked
package dev.ratelimit.admin.events;

import org.jspecify.annotations.NullMarked;
