/** Paces calls to other people's APIs, and obeys their answers. It knows no HTTP client. */
@NullMarked
package dev.ratelimit.engine.outbound;

import org.jspecify.annotations.NullMarked;
