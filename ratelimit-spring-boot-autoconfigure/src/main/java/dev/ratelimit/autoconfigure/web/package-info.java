/** The beans for web applications, on servlets and on WebFlux. */
@NullMarked
package dev.ratelimit.autoconfigure.web;

import org.jspecify.annotations.NullMarked;
