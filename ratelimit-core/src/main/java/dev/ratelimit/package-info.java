/**
 * The API. Every package below this one but {@code reactive} is internal and may change in any
 * release.
 */
@NullMarked
package dev.ratelimit;

import org.jspecify.annotations.NullMarked;
