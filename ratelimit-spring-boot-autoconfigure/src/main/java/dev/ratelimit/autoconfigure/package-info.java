/** The auto-configuration, and the beans that need no web stack. */
@NullMarked
package dev.ratelimit.autoconfigure;

import org.jspecify.annotations.NullMarked;
