/** The status, headers and body that tell a client about a decision. */
@NullMarked
package dev.ratelimit.web.response;

import org.jspecify.annotations.NullMarked;
