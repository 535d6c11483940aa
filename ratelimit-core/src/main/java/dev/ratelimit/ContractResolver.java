package dev.ratelimit;

import java.util.Optional;

/**
 * A bean that looks up a caller's contract, for example in a database. It may block. Results are
 * cached, including empty ones.
 */
@FunctionalInterface
public interface ContractResolver {

  /** Returns the caller's contract, or empty if only the limits of their tier apply. */
  Optional<Contract> resolve(Caller caller);
}
