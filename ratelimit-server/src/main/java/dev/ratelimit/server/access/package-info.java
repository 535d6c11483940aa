/** Who may use each of the server's ports. */
@NullMarked
package dev.ratelimit.server.access;

import org.jspecify.annotations.NullMarked;
