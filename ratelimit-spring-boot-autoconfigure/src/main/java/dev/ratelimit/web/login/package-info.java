/** Counts the logins that Spring Security checks, on any web stack. */
@NullMarked
package dev.ratelimit.web.login;

import org.jspecify.annotations.NullMarked;
