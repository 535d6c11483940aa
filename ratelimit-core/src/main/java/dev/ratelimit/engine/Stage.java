package dev.ratelimit.engine;

import dev.ratelimit.policy.Charge;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One step of a decision. A stage decides charges itself, or passes them to the next one. */
@FunctionalInterface
public interface Stage {

  /**
   * Spends all charges or none. It never blocks. Only the stages behind the fallback can fail.
   *
   * @param charges at least one, and no two on the same counts
   * @return a result for each charge, in any order. After a refusal, some may be missing.
   */
  CompletableFuture<List<ChargeResult>> charge(List<Charge> charges, AcquireOptions options);
}
