package dev.ratelimit.engine.stage;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Checks;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Lists;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Applies each policy's {@code on-store-failure} when the next stage fails.
 *
 * @param local counts on this node, from the last count that it has seen
 * @param replayLater gets what this node has counted, once it is certain that Redis has not
 */
public record FallbackStage(Stage next, Stage local, Consumer<List<Check>> replayLater)
    implements Stage {

  private static final Duration RETRY_AFTER = Duration.ofSeconds(1);

  @Override
  public CompletableFuture<List<ChargeResult>> charge(
      List<Charge> charges, AcquireOptions options) {
    return next.charge(charges, options)
        .exceptionallyCompose(
            failure ->
                Futures.unwrap(failure) instanceof StoreException cause
                    ? fallBack(charges, options, cause)
                    : CompletableFuture.failedFuture(failure));
  }

  private CompletableFuture<List<ChargeResult>> fallBack(
      List<Charge> charges, AcquireOptions options, StoreException cause) {
    // A caller that overloads this node's queue must not gain a second, local allowance.
    boolean overloaded = cause.reason() == StoreException.Reason.OVERLOAD;
    List<Charge> counted = new ArrayList<>();
    List<ChargeResult> allowed = new ArrayList<>();
    for (Charge charge : charges) {
      OnStoreFailure mode = charge.policy().behavior().onStoreFailure();
      if ((mode == OnStoreFailure.LOCAL || mode == OnStoreFailure.SHARE) && !overloaded) {
        counted.add(charge);
      } else if (mode == OnStoreFailure.ALLOW
          || charge.due() == 0
          || charge.allowance().isUnlimited()) {
        allowed.add(ChargeResult.allowedUncounted(charge, DecisionSource.FALLBACK));
      } else {
        return CompletableFuture.completedFuture(
            List.of(
                ChargeResult.refusedUncounted(
                    charge,
                    DecisionSource.FALLBACK,
                    Decision.Outcome.STORE_UNAVAILABLE,
                    RETRY_AFTER)));
      }
    }
    return counted.isEmpty()
        ? CompletableFuture.completedFuture(allowed)
        : local
            .charge(counted, options)
            .thenApply(
                results -> {
                  if (options.spends() && ChargeResult.allFit(results)) {
                    cause.ifNotCharged(() -> replayLater.accept(Checks.of(counted, options)));
                  }
                  return Lists.concat(results, allowed);
                });
  }
}
