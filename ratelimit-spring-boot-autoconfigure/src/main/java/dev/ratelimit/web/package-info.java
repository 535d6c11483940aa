/** Routes, callers, headers and bodies, with no servlet or reactive type. */
@NullMarked
package dev.ratelimit.web;

import org.jspecify.annotations.NullMarked;
