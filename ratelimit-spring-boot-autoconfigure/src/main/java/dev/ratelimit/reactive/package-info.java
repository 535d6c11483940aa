/** The API for code on Reactor. */
@NullMarked
package dev.ratelimit.reactive;

import org.jspecify.annotations.NullMarked;
