package dev.ratelimit.server.envoy;

import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.server.envoy.DescriptorCharges.Action;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.LimitKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * The cost of the calls that this node has let pass while Redis has yet to decide them. A local
 * peek does not see that cost, so without this every parallel call would find the same allowance
 * left.
 */
final class LateAdmissions {

  private static final int MAX_COUNTS = 10_000;

  /** By then, Redis has usually decided the pending calls. */
  private static final long RETRY_MICROS = TimeUnit.SECONDS.toMicros(1);

  private record Count(String policy, LimitKey limitKey) {

    static Count of(Charge charge) {
      return new Count(charge.policy().name(), charge.limitKey());
    }
  }

  private final Map<Count, Long> pending = new ConcurrentHashMap<>();

  /**
   * Adds a call's cost. Do so before the peek, so that each earlier call is either pending here or
   * in the count that the peek reads.
   */
  Reserved reserve(List<DescriptorCharges> descriptors) {
    Reserved reserved = new Reserved();
    for (Charge charge : DescriptorCharges.merged(descriptors, Action.CHECK)) {
      reserved.ahead.put(Count.of(charge), pending.getOrDefault(Count.of(charge), 0L));
    }
    for (Charge charge : DescriptorCharges.merged(descriptors, Action.SPEND)) {
      Count count = Count.of(charge);
      if (charge.cost() == 0) {
        continue;
      }
      if (pending.size() >= MAX_COUNTS && !pending.containsKey(count)) {
        // A cost that cannot be tracked finds no allowance left.
        reserved.ahead.put(count, Limit.MAX_USED);
      } else {
        reserved.ahead.put(count, pending.merge(count, charge.cost(), Long::sum) - charge.cost());
        reserved.own.add(charge);
      }
    }
    return reserved;
  }

  /** One call's part of the pending cost. */
  final class Reserved {

    private final Map<Count, Long> ahead = new HashMap<>();
    private final List<Charge> own = new ArrayList<>(2);

    /** Returns the results of a local peek, less the cost that was pending before this call. */
    List<ChargeResult> deductFrom(List<ChargeResult> peeked) {
      return peeked.stream().map(this::deductFrom).toList();
    }

    private ChargeResult deductFrom(ChargeResult peeked) {
      long cost = peeked.charge().cost();
      if (!peeked.isCounted() || !peeked.fits() || cost == 0) {
        return peeked;
      }
      long earlier = ahead.getOrDefault(Count.of(peeked.charge()), 0L);
      List<CheckResult> checks = new ArrayList<>(peeked.checks());
      for (int i = 0; i < peeked.limitCount(); i++) {
        Limit limit = peeked.limit(i);
        if (limit.canRefuse() && !(limit instanceof Concurrency)) {
          CheckResult check = checks.get(i);
          long left = check.remaining() - earlier;
          // There is no time left to wait for a slot.
          boolean mustWait = limit instanceof LeakyBucket && left < limit.capacity();
          long wait = left < cost || mustWait ? RETRY_MICROS : 0;
          checks.set(i, new CheckResult(wait, left, check.resetMicros(), check.receipt()));
        }
      }
      return new ChargeResult(peeked.charge(), checks, peeked.source());
    }

    /** Call it once, when the call is refused or the store has decided it. */
    void release() {
      for (Charge charge : own) {
        pending.computeIfPresent(
            Count.of(charge), (count, sum) -> sum == charge.cost() ? null : sum - charge.cost());
      }
    }
  }
}
