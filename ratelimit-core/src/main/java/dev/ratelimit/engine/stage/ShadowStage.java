package dev.ratelimit.engine.stage;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Lists;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Charges each shadow policy separately, for the requests that the enforced policies have allowed.
 */
public record ShadowStage(Stage next) implements Stage {

  @Override
  public CompletableFuture<List<ChargeResult>> charge(
      List<Charge> charges, AcquireOptions options) {
    return Lists.any(charges, charge -> charge.policy().isShadow())
        ? withShadows(charges, options)
        : next.charge(charges, options);
  }

  private CompletableFuture<List<ChargeResult>> withShadows(
      List<Charge> charges, AcquireOptions options) {
    List<Charge> enforced = charges.stream().filter(charge -> !charge.policy().isShadow()).toList();
    return Futures.then(
        enforced.isEmpty()
            ? CompletableFuture.completedFuture(List.of())
            : next.charge(enforced, options),
        results -> {
          CompletableFuture<List<ChargeResult>> all = CompletableFuture.completedFuture(results);
          for (Charge charge : charges) {
            if (charge.policy().isShadow() && options.spends() && ChargeResult.allFit(results)) {
              all =
                  all.thenCombine(
                      next.charge(List.of(charge), options.tryingOnce()), Lists::concat);
            }
          }
          return all;
        });
  }
}
