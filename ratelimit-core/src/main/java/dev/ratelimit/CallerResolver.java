package dev.ratelimit;

import java.util.Optional;

/**
 * A bean that identifies the caller of a request. It takes precedence over API keys and the
 * principal. It is called after Spring Security, on a thread that may block.
 *
 * <p>Derive the caller only from verified data. A client that can choose its own id gets a new
 * allowance with each id.
 */
@FunctionalInterface
public interface CallerResolver {

  /**
   * Returns the caller. If the result is empty, the limiter tries the API key, then the principal,
   * and then the client's address.
   */
  Optional<Caller> resolve(ClientRequest request);
}
