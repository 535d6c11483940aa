package dev.ratelimit.server.envoy;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Limiter;
import dev.ratelimit.engine.Payment;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.server.envoy.DescriptorCharges.Action;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
    List<CompletableFuture<?>> corrections = new ArrayList<>(0);
    for (Action action : List.of(Action.REFUND, Action.RECORD)) {
      DescriptorCharges.merged(descriptors, action)
          .forEach(charge -> corrections.add(correct(charge, action)));
    }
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

  /**
   * Envoy does not say which payment it corrects. So this reads the counts, and settles a payment
   * that is dated like the latest one.
   */
  private CompletableFuture<?> correct(Charge charge, Action action) {
    Charge paid = charge.costing(action == Action.REFUND ? charge.cost() : 0, 0);
    // With nothing due, both only read. A peek would skip a shadow policy.
    AcquireOptions read = charge.policy().isShadow() ? AcquireOptions.SPEND : AcquireOptions.PEEK;
    return limiter
        .acquire(List.of(charge.extraPayment(0)), read, new Waiter())
        .thenCompose(
            counts -> {
              List<Payment> payments =
                  Payment.of(
                      counts.results().stream()
                          .filter(ChargeResult::isCounted)
                          .map(now -> asPayment(paid, now))
                          .toList());
              return payments.isEmpty()
                  ? CompletableFuture.completedFuture(Optional.empty())
                  : limiter
                      .adjustments()
                      .settle(payments, charge.cost() - paid.cost(), extra -> {});
            });
  }

  /** Leaves out the ban's result, since a banned caller's counts are corrected too. */
  private static ChargeResult asPayment(Charge paid, ChargeResult now) {
    return new ChargeResult(paid, now.checks().subList(0, now.limitCount()), now.source());
  }
}
