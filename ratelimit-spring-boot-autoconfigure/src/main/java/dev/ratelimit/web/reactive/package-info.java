/** The WebFlux filters, and the state that they keep for each request. */
@NullMarked
package dev.ratelimit.web.reactive;

import org.jspecify.annotations.NullMarked;
