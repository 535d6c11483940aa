/** Hooks into Tomcat, Jetty and Undertow, for the connection's address and the thread pool. */
@NullMarked
package dev.ratelimit.web.servlet.container;

import org.jspecify.annotations.NullMarked;
