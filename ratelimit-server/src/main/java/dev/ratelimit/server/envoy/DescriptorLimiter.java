package dev.ratelimit.server.envoy;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Corrections;
import dev.ratelimit.engine.Limiter;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.server.envoy.DescriptorCharges.Action;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Applies the descriptors of one call. It never blocks. */
record DescriptorLimiter(Limiter limiter) {

  /**
   * What became of a call.
   *
   * @param results for the charges that were decided; after a refusal, some may be missing
   * @param spent what it has spent, or null
   */
  record Result(List<ChargeResult> results, @Nullable Reservation spent) {

    CompletableFuture<Void> cancel() {
      return spent == null ? Futures.DONE : spent.cancel();
    }
  }

  /** Corrections come first, so that the decision sees them. Then all is spent, or nothing. */
  CompletableFuture<Result> apply(List<DescriptorCharges> descriptors, Waiter waiter) {
    if (!Lists.any(descriptors, descriptor -> descriptor.action() != Action.SPEND)) {
      return spend(DescriptorCharges.merged(descriptors, Action.SPEND), List.of(), waiter);
    }
    Corrections counts = new Corrections(limiter);
    List<CompletableFuture<?>> corrections = new ArrayList<>(0);
    DescriptorCharges.merged(descriptors, Action.REFUND)
        .forEach(charge -> corrections.add(counts.refund(charge)));
    DescriptorCharges.merged(descriptors, Action.RECORD)
        .forEach(charge -> corrections.add(counts.add(charge)));
    return Futures.then(
        Futures.then(
            Futures.all(corrections),
            done ->
                check(DescriptorCharges.merged(descriptors, Action.CHECK), AcquireOptions.PEEK)),
        checked -> spend(DescriptorCharges.merged(descriptors, Action.SPEND), checked, waiter));
  }

  /**
   * Gives what each policy's {@code on-store-failure} says of the call. It does not ask Redis, and
   * spends nothing.
   */
  CompletableFuture<List<ChargeResult>> peekLocally(List<DescriptorCharges> descriptors) {
    return check(DescriptorCharges.merged(descriptors, Action.SPEND), AcquireOptions.PEEK_LOCALLY)
        .thenCombine(
            check(DescriptorCharges.merged(descriptors, Action.CHECK), AcquireOptions.PEEK_LOCALLY),
            Lists::concat);
  }

  private CompletableFuture<Result> spend(
      List<Charge> charges, List<ChargeResult> checked, Waiter waiter) {
    if (charges.isEmpty() || !ChargeResult.allFit(checked)) {
      return CompletableFuture.completedFuture(new Result(checked, null));
    }
    return limiter
        .acquire(charges, AcquireOptions.SPEND, waiter)
        .thenApply(spent -> new Result(Lists.concat(spent.results(), checked), spent));
  }

  private CompletableFuture<List<ChargeResult>> check(List<Charge> charges, AcquireOptions peek) {
    return charges.isEmpty()
        ? CompletableFuture.completedFuture(List.of())
        : limiter.acquire(charges, peek, new Waiter()).thenApply(Reservation::results);
  }
}
