package dev.ratelimit.store.redis.batch;

import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Quotient;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.StoreCall;
import dev.ratelimit.store.redis.connection.MonotonicClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * Merges consecutive equal requests into one for their total cost, so that a hot key costs Redis
 * one decision for each call. If the total does not fit, the requests are sent again separately.
 */
final class Merger {
  /**
   * How long merging pauses after a total did not fit. Near a limit, it would cost every request a
   * second round trip.
   */
  private static final long PAUSE_MICROS = 1_000_000;

  private static final int STRIPES = 64;

  private final Consumer<Request> resend;

  /**
   * Striped by the key's hash, so that one caller at its limit does not pause merging for all
   * others.
   */
  private final AtomicLongArray pausedUntilMicros =
      new AtomicLongArray(LongStream.generate(MonotonicClock::nowMicros).limit(STRIPES).toArray());

  Merger(Consumer<Request> resend) {
    this.resend = resend;
  }

  /** Returns the requests in order, with each run of equal ones replaced. */
  List<Request> merge(List<Request> requests) {
    if (requests.size() == 1) {
      return requests;
    }
    List<Request> merged = new ArrayList<>(requests.size());
    for (int from = 0, to; from < requests.size(); from = to) {
      Request first = requests.get(from);
      to = from + 1;
      while (to < requests.size() && areEqual(first, requests.get(to))) {
        to++;
      }
      if (to - from > 1
          && MonotonicClock.nowMicros() >= pausedUntilMicros.get(stripe(first))
          && first.checks().stream().allMatch(Merger::isMergeable)) {
        merged.add(total(List.copyOf(requests.subList(from, to))));
      } else {
        for (int i = from; i < to; i++) {
          merged.add(requests.get(i));
        }
      }
    }
    return merged;
  }

  private static boolean areEqual(Request one, Request other) {
    return one.keys().get(0).hashCode() == other.keys().get(0).hashCode()
        && one.checks().equals(other.checks());
  }

  /** A leaky bucket gives each request a slot of its own, and a concurrency limit a permit. */
  private static boolean isMergeable(Check check) {
    Limit limit = check.counter().limit();
    return check.action() != Check.Action.ADJUST
        && check.cost() <= limit.capacity()
        && !(limit instanceof LeakyBucket || limit instanceof Concurrency);
  }

  private Request total(List<Request> parts) {
    Request first = parts.get(0);
    List<Check> checks = new ArrayList<>(first.checks().size());
    for (Check check : first.checks()) {
      checks.add(
          new Check(
              check.counter(),
              check.limitKey(),
              check.action(),
              check.cost() + spent(check) * (parts.size() - 1),
              check.token()));
    }
    Request total = new Request(checks, first.keys(), first.deadlineMicros(), new StoreCall());
    var unused = total.answer().thenAccept(results -> share(parts, results));
    return total;
  }

  private void share(List<Request> parts, List<CheckResult> total) {
    if (!CheckResult.allFit(total)) {
      pausedUntilMicros.set(stripe(parts.get(0)), MonotonicClock.nowMicros() + PAUSE_MICROS);
      parts.forEach(resend);
      return;
    }
    for (int i = 0; i < parts.size(); i++) {
      Request part = parts.get(i);
      List<CheckResult> results = new ArrayList<>(total.size());
      for (int j = 0; j < total.size(); j++) {
        results.add(before(total.get(j), part.checks().get(j), parts.size() - 1 - i));
      }
      part.answer().complete(results);
    }
  }

  /** Returns the result as it was before the {@code later} requests that follow this one. */
  private static CheckResult before(CheckResult last, Check check, int later) {
    long permits = spent(check) * later;
    long micros =
        check.counter().limit() instanceof Bucket bucket
            ? Quotient.of(permits, bucket.periodMicros(), 0, bucket.count()).whole()
            : 0;
    return new CheckResult(
        0, last.balance() + permits, last.resetMicros() - micros, last.receipt() - micros);
  }

  private static int stripe(Request request) {
    return request.keys().get(0).hashCode() & (STRIPES - 1);
  }

  private static long spent(Check check) {
    return check.action() == Check.Action.SPEND ? check.cost() : 0;
  }
}
