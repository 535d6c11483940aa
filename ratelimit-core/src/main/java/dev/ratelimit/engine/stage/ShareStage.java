package dev.ratelimit.engine.stage;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Checks;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Quotient;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Store;
import dev.ratelimit.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/**
 * Holds this node to its share of a limit during an outage. It assumes that every other node makes
 * the same request: with five nodes, a cost of 1 is counted here as 5. So a node carries on from
 * the fleet's last known count, and takes a fifth of what was left. Redis is later told the true
 * cost.
 *
 * @param next counts the whole limit on this node
 */
public record ShareStage(Stage next, Store memory, LongSupplier nodes) implements Stage {

  @Override
  public CompletableFuture<List<ChargeResult>> charge(
      List<Charge> charges, AcquireOptions options) {
    if (!Lists.any(charges, ShareStage::isShared)) {
      return next.charge(charges, options);
    }
    List<Check> asked = Checks.of(charges, options);
    List<Check> scaled = new ArrayList<>();
    for (Charge charge : charges) {
      long fleet = isShared(charge) ? nodes.getAsLong() : 1;
      for (int i = 0; i < charge.checkCount(); i++) {
        scaled.add(scale(asked.get(scaled.size()), fleet));
      }
    }
    return memory
        .decide(scaled)
        .thenApply(
            results ->
                ChargeResult.split(
                    charges,
                    IntStream.range(0, asked.size())
                        .mapToObj(i -> unscale(results.get(i), asked.get(i), scaled.get(i)))
                        .toList(),
                    DecisionSource.FALLBACK));
  }

  private static boolean isShared(Charge charge) {
    return charge.policy().behavior().onStoreFailure() == OnStoreFailure.SHARE;
  }

  private static Check scale(Check check, long fleet) {
    Limit limit = check.counter().limit();
    if (check.counter().isBan() || !limit.canRefuse() || check.cost() > limit.capacity()) {
      return check;
    }
    long cost = check.cost() * fleet;
    if (limit instanceof Concurrency) {
      return under(check, new Concurrency(Math.max(1, limit.capacity() / fleet)), check.cost());
    } else if (limit instanceof TokenBucket bucket) {
      long capacity = Math.max(bucket.capacity(), cost);
      return under(check, new TokenBucket(bucket.count(), bucket.periodMicros(), capacity), cost);
    } else if (limit instanceof LeakyBucket bucket) {
      // The nodes' slots may coincide, so each node gets a whole number of them in a period.
      long slots = bucket.count() / fleet;
      long wide =
          slots == 0 ? cost : check.cost() * Quotient.of(bucket.count(), 1, 0, slots).roundedUp();
      long queue = Math.max(bucket.queue(), wide - 1);
      return under(check, new LeakyBucket(bucket.count(), bucket.periodMicros(), queue), wide);
    }
    return under(check, limit, Math.min(cost, limit.capacity()));
  }

  private static Check under(Check check, Limit limit, long cost) {
    return new Check(
        check.counter().under(limit), check.limitKey(), check.action(), cost, check.token());
  }

  /** A request waits for the start of its slot, however wide that was made. */
  private static CheckResult unscale(CheckResult result, Check asked, Check scaled) {
    return asked.counter().limit() instanceof LeakyBucket bucket && result.fits()
        ? new CheckResult(
            0,
            result.remaining(),
            bucket.delayMicros(scaled.cost() - asked.cost(), result.resetMicros()),
            result.receipt())
        : result;
  }
}
