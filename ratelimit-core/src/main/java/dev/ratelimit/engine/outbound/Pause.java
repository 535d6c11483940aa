package dev.ratelimit.engine.outbound;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.engine.Stores;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.support.Futures;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A time for which no node is to call a provider. */
record Pause(OutboundListener.PauseCause cause, Duration time) {

  Pause atMost(Duration longest) {
    return time.compareTo(longest) > 0 ? new Pause(cause, longest) : this;
  }

  /**
   * Stores it as the charge's ban, unless that lasts longer already. If Redis fails, this node
   * keeps it and tells Redis later. The future never fails.
   */
  CompletableFuture<Void> store(Charge charge, Stores stores) {
    long millis = time.plusNanos(999_999).toMillis();
    // A ban is a bucket that is not full. Seen as one with a token for each millisecond of this
    // pause, its remaining tokens are what the stored pause falls short by.
    Counter ban =
        requireNonNull(charge.policy().banCounters())
            .banned()
            .under(new TokenBucket(1, 1_000, millis));
    return extend(stores.primary(), ban, charge.limitKey(), millis)
        .exceptionallyCompose(failure -> extend(stores.fallback(), ban, charge.limitKey(), millis));
  }

  /** Of two nodes that extend it at once, one is refused and adds only what is still missing. */
  private static CompletableFuture<Void> extend(
      Store store, Counter ban, LimitKey limitKey, long millis) {
    return millis == 0
        ? Futures.DONE
        : store
            .decide(List.of(new Check(ban, limitKey, millis)))
            .thenCompose(
                results ->
                    results.get(0).fits()
                        ? Futures.DONE
                        : extend(store, ban, limitKey, results.get(0).remaining()));
  }
}
