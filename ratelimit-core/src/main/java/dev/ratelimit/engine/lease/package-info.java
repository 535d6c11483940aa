/** The stage that decides {@code leased} and {@code async} policies on this node. */
@NullMarked
package dev.ratelimit.engine.lease;

import org.jspecify.annotations.NullMarked;
