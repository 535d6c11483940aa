/** Binds, validates and parses the settings under {@code ratelimit}, at start-up and on refresh. */
@NullMarked
package dev.ratelimit.autoconfigure.settings;

import org.jspecify.annotations.NullMarked;
