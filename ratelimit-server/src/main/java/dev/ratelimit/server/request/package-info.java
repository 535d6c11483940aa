/** A client's request, as a proxy describes it. */
@NullMarked
package dev.ratelimit.server.request;

import org.jspecify.annotations.NullMarked;
