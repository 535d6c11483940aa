/** Applies {@code ratelimit.clients} to HTTP clients that are built without Boot's builders. */
@NullMarked
package dev.ratelimit.client;

import org.jspecify.annotations.NullMarked;
