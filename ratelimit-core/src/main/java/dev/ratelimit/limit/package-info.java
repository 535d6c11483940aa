/** The kinds of limit, and their parser. */
@NullMarked
package dev.ratelimit.limit;

import org.jspecify.annotations.NullMarked;
