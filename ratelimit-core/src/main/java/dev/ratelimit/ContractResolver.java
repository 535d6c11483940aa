package dev.ratelimit;

import java.util.Optional;

/**
 * A bean that looks up a caller's contract, say in a database. It may block. Its answers, empty
 * ones too, are cached.
 */
@FunctionalInterface
public interface ContractResolver {

  /** Returns the caller's contract, or empty if their tier alone applies. */
  Optional<Contract> resolve(Caller caller);
}
