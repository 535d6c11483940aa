/** The server's start-up and settings. */
@NullMarked
package dev.ratelimit.server;

import org.jspecify.annotations.NullMarked;
