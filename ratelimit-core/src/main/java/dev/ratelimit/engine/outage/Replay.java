package dev.ratelimit.engine.outage;

import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.memory.LocalCopy;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Sends Redis what this node counted during an outage, and restores what Redis has lost. An amount
 * is sent again only if it is certain that Redis did not apply it.
 */
final class Replay {
  /** The next round starts only when these have been answered, which paces it to Redis's speed. */
  private static final int COUNTS_PER_ROUND = 256;

  private static final long BUSY_PAUSE_MICROS = 2_000;
  private static final long IDLE_PAUSE_MICROS = 50_000;
  private static final int ROUNDS_AT_SHUTDOWN = 1_000;

  private final Store redis;
  private final LocalCopy copy;
  private final DataLossDetector losses;
  private final Scheduler scheduler;
  private final ReplayListener listener;

  Replay(
      Store redis,
      LocalCopy copy,
      DataLossDetector losses,
      Scheduler scheduler,
      ReplayListener listener) {
    this.redis = redis;
    this.copy = copy;
    this.losses = losses;
    this.scheduler = scheduler;
    this.listener = listener;
  }

  /** Works through the backlogs in the background, from now on. */
  void start() {
    scheduler.repeat(this::round, this::pauseMicros);
  }

  /** Sends what it can before the node stops. Blocks. */
  void finish() {
    for (int i = 0; i < ROUNDS_AT_SHUTDOWN && hasWork(); i++) {
      round().join();
    }
  }

  /**
   * Sends the backlogs of a request's counts ahead of their turn, so that Redis decides knowing
   * them.
   */
  CompletableFuture<Void> sendBacklogsOf(List<Check> checks) {
    return copy.backlogs() == 0 ? Futures.DONE : copy.send(checks, this::send);
  }

  private long pauseMicros() {
    boolean busy =
        copy.backlogs() > 0 && IntStream.range(0, redis.shardCount()).allMatch(redis::isAvailable);
    return busy ? BUSY_PAUSE_MICROS : IDLE_PAUSE_MICROS;
  }

  private boolean hasWork() {
    return copy.backlogs() > 0
        && IntStream.range(0, redis.shardCount()).anyMatch(redis::isAvailable);
  }

  private synchronized CompletableFuture<Void> round() {
    return hasWork() ? copy.sendSome(COUNTS_PER_ROUND, this::isReady, this::send) : Futures.DONE;
  }

  /** After an outage, it must first be known whether the shard still has its data. */
  private boolean isReady(LimitKey limitKey) {
    int shard = redis.shardOf(limitKey);
    return redis.isAvailable(shard) && losses.check(shard).isDone() && losses.isChecked(shard);
  }

  private CompletableFuture<?> send(LocalCopy.Update update) {
    Check late = update.ofClosedPeriod();
    return late == null
        ? sendPresent(update)
        : CompletableFuture.allOf(charge(late), sendPresent(update));
  }

  private CompletableFuture<?> sendPresent(LocalCopy.Update update) {
    if (LocalCopy.isRestorable(update.counter())) {
      losses.watch(redis.shardOf(update.limitKey()));
    }
    if (update.counter().isBan()) {
      return update.lost() + update.amount() > 0 ? ban(update) : Futures.DONE;
    }
    Check charge =
        new Check(
            update.counter(),
            update.limitKey(),
            Check.Action.ADJUST,
            update.amount(),
            update.receipt());
    return restore(update, update.lost())
        .handle((done, failure) -> failure == null)
        .thenCompose(
            restored -> {
              if (!restored) {
                copy.keepLost(update);
                copy.addUncharged(List.of(charge));
              }
              return restored && charge.cost() != 0 ? charge(charge) : Futures.DONE;
            });
  }

  private CompletableFuture<Void> charge(Check check) {
    List<Check> checks = List.of(check);
    return redis
        .decide(checks)
        .handle(
            (results, failure) -> {
              if (failure == null) {
                copy.remember(checks, results, true);
                listener.replayed(ReplayListener.Outcome.CHARGED);
              } else {
                StoreException cause = StoreException.of(failure);
                if (cause.mayHaveRun()) {
                  listener.replayed(ReplayListener.Outcome.UNCONFIRMED);
                }
                cause.ifNotCharged(() -> copy.addUncharged(checks));
              }
              return null;
            });
  }

  /** Bans the key for the time that is left, unless it is banned. So it is safe to repeat. */
  private CompletableFuture<?> ban(LocalCopy.Update update) {
    Counter rest = update.counter().under(new TokenBucket(1, Math.max(1, update.lifeMicros()), 1));
    return redis
        .decide(List.of(new Check(rest, update.limitKey(), 1)))
        .handle(
            (results, failure) -> {
              if (failure == null) {
                listener.replayed(
                    update.lost() > 0
                        ? ReplayListener.Outcome.RESTORED
                        : ReplayListener.Outcome.CHARGED);
              } else {
                copy.addUncharged(List.of(new Check(update.counter(), update.limitKey(), 1)));
              }
              return true;
            });
  }

  /**
   * Restores a lost quota count. Each node knows the count as of its own last request, and the
   * highest of these is correct. A second count therefore records how much has been restored. A
   * node adds only the amount that it knows beyond that, to both counts in one step, so the call is
   * safe to repeat.
   */
  private CompletableFuture<Void> restore(LocalCopy.Update update, long missing) {
    if (missing == 0) {
      return Futures.DONE;
    }
    CalendarQuota quota = (CalendarQuota) update.counter().limit();
    Counter restored =
        new Counter(update.counter().id() + "|restored", quota.cappedAt(update.lost()));
    return redis
        .decide(
            List.of(
                new Check(restored, update.limitKey(), missing),
                new Check(update.counter(), update.limitKey(), Check.Action.ADJUST, missing, 0)))
        .thenCompose(
            results -> {
              if (!results.get(0).fits()) {
                return restore(update, results.get(0).remaining());
              }
              listener.replayed(ReplayListener.Outcome.RESTORED);
              return Futures.DONE;
            });
  }
}
