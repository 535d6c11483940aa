/** Envoy's Rate Limit Service, over gRPC. */
@NullMarked
package dev.ratelimit.server.envoy;

import org.jspecify.annotations.NullMarked;
