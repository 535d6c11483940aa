/** Where reactive callers meet the engine, and the threads for application code that may block. */
@NullMarked
package dev.ratelimit.threads;

import org.jspecify.annotations.NullMarked;
