/** Limits WebSocket connections on WebFlux. */
@NullMarked
package dev.ratelimit.web.reactive.websocket;

import org.jspecify.annotations.NullMarked;
