/** Reads a form's field on WebFlux without taking the body away from the application. */
@NullMarked
package dev.ratelimit.web.reactive.form;

import org.jspecify.annotations.NullMarked;
