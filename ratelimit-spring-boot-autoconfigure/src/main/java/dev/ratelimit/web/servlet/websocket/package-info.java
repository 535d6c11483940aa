/** Limits WebSocket, STOMP and SockJS connections on the servlet stack. */
@NullMarked
package dev.ratelimit.web.servlet.websocket;

import org.jspecify.annotations.NullMarked;
