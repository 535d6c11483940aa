/** Path patterns, and the paths that a policy covers. */
@NullMarked
package dev.ratelimit.web.route;

import org.jspecify.annotations.NullMarked;
