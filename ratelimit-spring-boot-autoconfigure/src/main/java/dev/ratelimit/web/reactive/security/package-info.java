/** Counts the logins that Spring Security's WebFlux filters check. */
@NullMarked
package dev.ratelimit.web.reactive.security;

import org.jspecify.annotations.NullMarked;
