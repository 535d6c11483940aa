/** Reads a form's field without taking the body away from the application. */
@NullMarked
package dev.ratelimit.web.servlet.form;

import org.jspecify.annotations.NullMarked;
