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
   * Stores the pause as a ban on the charge's key, unless a longer one is stored already. If Redis
   * fails, this node keeps the pause and replays it later. The future never fails.
   */
  CompletableFuture<Void> store(Charge charge, Stores stores) {
    long millis = time.plusNanos(999_999).toMillis();
    // A ban lasts until its bucket is full. Treat the bucket as having one token for each
    // millisecond of this pause. Its remaining tokens are then the milliseconds that must be added
    // to the stored pause.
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
