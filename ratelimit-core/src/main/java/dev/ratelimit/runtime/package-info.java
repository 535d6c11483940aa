/** Assembles the engine, and offers it to blocking code. */
@NullMarked
package dev.ratelimit.runtime;

import org.jspecify.annotations.NullMarked;
