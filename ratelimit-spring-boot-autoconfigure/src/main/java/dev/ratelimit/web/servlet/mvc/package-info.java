/** Finds Spring MVC's controller methods and exception handlers for a request. */
@NullMarked
package dev.ratelimit.web.servlet.mvc;

import org.jspecify.annotations.NullMarked;
