/** The contract of a store: what is counted, and what a store answers. */
@NullMarked
package dev.ratelimit.store;

import org.jspecify.annotations.NullMarked;
