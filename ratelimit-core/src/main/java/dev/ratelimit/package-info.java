/**
 * The public API. All subpackages except {@code reactive} are internal and may change in any
 * release.
 */
@NullMarked
package dev.ratelimit;

import org.jspecify.annotations.NullMarked;
