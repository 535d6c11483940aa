package dev.ratelimit;

import java.util.Optional;

/**
 * A bean that says who is calling, ahead of API keys and the principal. It is called after Spring
 * Security, on a thread that may block.
 *
 * <p>Derive the caller only from what has been verified: an id that a client can invent is a fresh
 * allowance.
 */
@FunctionalInterface
public interface CallerResolver {

  /** Returns the caller, or empty to go on to the API key, the principal and the address. */
  Optional<Caller> resolve(ClientRequest request);
}
