package dev.ratelimit.engine.stage;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Decides the tiers {@code blocked} and {@code unlimited}, which have no counts. */
public record UncountedStage(Stage next) implements Stage {

  @Override
  public CompletableFuture<List<ChargeResult>> charge(
      List<Charge> charges, AcquireOptions options) {
    return Lists.any(charges, charge -> charge.allowance().counters().isEmpty())
        ? withUncounted(charges, options)
        : next.charge(charges, options);
  }

  private CompletableFuture<List<ChargeResult>> withUncounted(
      List<Charge> charges, AcquireOptions options) {
    List<Charge> counted = new ArrayList<>();
    List<ChargeResult> unlimited = new ArrayList<>();
    for (Charge charge : charges) {
      if (charge.allowance().limits().blocked()) {
        return CompletableFuture.completedFuture(
            List.of(
                ChargeResult.refusedUncounted(
                    charge, DecisionSource.LOCAL, Decision.Outcome.BLOCKED, Decision.NEVER)));
      } else if (charge.allowance().counters().isEmpty()) {
        unlimited.add(ChargeResult.allowedUncounted(charge, DecisionSource.LOCAL));
      } else {
        counted.add(charge);
      }
    }
    return counted.isEmpty()
        ? CompletableFuture.completedFuture(unlimited)
        : next.charge(counted, options).thenApply(results -> Lists.concat(results, unlimited));
  }
}
