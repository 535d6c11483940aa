/** Policies, tiers and overrides: who is counted, and against which limits. */
@NullMarked
package dev.ratelimit.policy;

import org.jspecify.annotations.NullMarked;
