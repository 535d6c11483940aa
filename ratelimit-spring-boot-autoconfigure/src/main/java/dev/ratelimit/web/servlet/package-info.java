/** The servlet filters, and the state that they keep for each request. */
@NullMarked
package dev.ratelimit.web.servlet;

import org.jspecify.annotations.NullMarked;
