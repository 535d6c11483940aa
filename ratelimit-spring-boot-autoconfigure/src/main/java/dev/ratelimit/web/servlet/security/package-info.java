/** Counts the logins that Spring Security's servlet filters check. */
@NullMarked
package dev.ratelimit.web.servlet.security;

import org.jspecify.annotations.NullMarked;
