/** What operators see and change: overrides, resets, top keys and events. */
@NullMarked
package dev.ratelimit.admin;

import org.jspecify.annotations.NullMarked;
