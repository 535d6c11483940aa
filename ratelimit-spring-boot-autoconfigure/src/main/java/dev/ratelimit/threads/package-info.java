/**
 * Carries a request across threads, connects Reactor to the engine, and runs code that may block.
 */
@NullMarked
package dev.ratelimit.threads;

import org.jspecify.annotations.NullMarked;
