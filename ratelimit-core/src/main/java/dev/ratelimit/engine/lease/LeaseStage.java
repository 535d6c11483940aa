package dev.ratelimit.engine.lease;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.engine.stage.AllOrNone;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Decides charges from this node's leases where it can, and passes the others on. */
public record LeaseStage(Stage next, Leases leases, AllOrNone allOrNone) implements Stage {

  @Override
  public CompletableFuture<List<ChargeResult>> charge(
      List<Charge> charges, AcquireOptions options) {
    if (!Lists.any(charges, charge -> charge.allowance().consistency() != Consistency.EXACT)) {
      return next.charge(charges, options);
    }
    return charges.size() == 1 ? chargeOne(charges, options) : chargeLeasesFirst(charges, options);
  }

  private CompletableFuture<List<ChargeResult>> chargeOne(
      List<Charge> one, AcquireOptions options) {
    ChargeResult local = take(one.get(0), options, options.spends());
    return local != null ? CompletableFuture.completedFuture(List.of(local)) : passOn(one, options);
  }

  private CompletableFuture<List<ChargeResult>> chargeLeasesFirst(
      List<Charge> charges, AcquireOptions options) {
    List<Charge> rest = new ArrayList<>();
    List<AllOrNone.Part> parts = new ArrayList<>();
    for (Charge charge : charges) {
      parts.add(
          current -> {
            ChargeResult local = take(charge, options, current.spends());
            if (local == null) {
              rest.add(charge);
            }
            return CompletableFuture.completedFuture(local == null ? List.of() : List.of(local));
          });
    }
    parts.add(
        current ->
            rest.isEmpty() ? CompletableFuture.completedFuture(List.of()) : passOn(rest, current));
    return allOrNone.inTurn(parts, options);
  }

  private @Nullable ChargeResult take(Charge charge, AcquireOptions asked, boolean spend) {
    Consistency consistency = charge.allowance().consistency();
    // A caller's peek goes to the store even in async mode, since this node may not know the key.
    boolean forStore =
        consistency == Consistency.EXACT
            || charge.cost() > Limit.MAX_COUNT
            || (consistency == Consistency.ASYNC && !asked.spends());
    return forStore ? null : leases.take(charge, spend);
  }

  private CompletableFuture<List<ChargeResult>> passOn(
      List<Charge> charges, AcquireOptions options) {
    return next.charge(charges, options)
        .thenApply(
            results -> {
              for (ChargeResult result : results) {
                if (result.source() == DecisionSource.STORE
                    && result.charge().allowance().consistency() != Consistency.EXACT) {
                  leases.learn(result);
                }
              }
              return results;
            });
  }
}
