/** Finds the client's address behind proxies. */
@NullMarked
package dev.ratelimit.web.address;

import org.jspecify.annotations.NullMarked;
