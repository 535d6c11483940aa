/** Runs WebFlux's annotated controller methods, and answers their refusals. */
@NullMarked
package dev.ratelimit.web.reactive.controller;

import org.jspecify.annotations.NullMarked;
