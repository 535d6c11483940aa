/**
 * Undoes what the starter's dependencies would change in an application.
 *
 * <p>Boot switches features on by what is on the class path, and the starter brings Spring Data
 * Redis and Caffeine. The class path does not tell whether the application has them too, so these
 * classes go by its settings, its beans and its code. Types that Boot 4 has moved, or that may be
 * absent, are matched by name.
 */
@NullMarked
package dev.ratelimit.autoconfigure.sideeffects;

import org.jspecify.annotations.NullMarked;
