package dev.ratelimit.engine.stage;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Checks;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Permits;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Lists;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The last stage, which asks a store. It fails if the store does. */
public record StoreStage(Store store, DecisionSource source, Permits permits) implements Stage {

  @Override
  public CompletableFuture<List<ChargeResult>> charge(
      List<Charge> charges, AcquireOptions options) {
    if (options.mode() == AcquireOptions.Mode.PEEK_LOCALLY && !store.isLocal()) {
      return CompletableFuture.failedFuture(StoreException.CIRCUIT_OPEN);
    }
    List<Check> checks = Checks.of(charges, options);
    CompletableFuture<List<CheckResult>> answer = store.decide(checks);
    if (options.mode() == AcquireOptions.Mode.HOLD
        && Lists.any(charges, charge -> charge.allowance().limitsConcurrency())) {
      answer =
          answer.whenComplete(
              (results, failure) -> {
                if (failure != null
                    && Futures.unwrap(failure) instanceof StoreException cause
                    && cause.mayHaveRun()) {
                  permits.releaseIfTaken(checks);
                }
              });
    }
    return answer.thenApply(results -> ChargeResult.split(charges, results, source));
  }
}
