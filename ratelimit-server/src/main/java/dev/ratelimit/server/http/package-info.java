/**
 * The HTTP interfaces: for proxies that ask before they forward, and for services that ask by name.
 */
@NullMarked
package dev.ratelimit.server.http;

import org.jspecify.annotations.NullMarked;
