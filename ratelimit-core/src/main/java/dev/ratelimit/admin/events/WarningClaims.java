package dev.ratelimit.admin.events;

import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.policy.Threshold;
import dev.ratelimit.store.Counter;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Names the one-token counters that decide which node publishes a warning: the node that spends the
 * token does. Part of the stored format.
 */
public final class WarningClaims {

  private WarningClaims() {}

  /**
   * Returns the counters that a node must spend, in order, to publish one warning. The first is
   * named after the period's start, which does not change when the anchor moves. The second, if
   * any, is the one that version 0.1 spends for the same warning.
   *
   * @param counter the count of the quota
   * @param written the quota that the warning is about
   */
  public static List<Counter> of(
      Counter counter,
      CalendarQuota written,
      Threshold threshold,
      long startMicros,
      long nowMicros) {
    String scope = counter.id() + "|warning/" + written.capacity();
    // Each move of an anchor can lengthen a period by up to a month.
    long lifeDays =
        switch (written.unit()) {
          case DAY -> 2;
          case WEEK -> 8;
          case MONTH -> 124;
        };
    Counter claim =
        new Counter(
            scope + "/" + threshold.basisPoints() + "/" + startMicros,
            new TokenBucket(1, TimeUnit.DAYS.toMicros(lifeDays), 1));
    CalendarQuota plain = new CalendarQuota(1, written.unit(), written.zone());
    return threshold.equals(Threshold.DEFAULT) && startMicros == plain.startOfPeriod(nowMicros)
        ? List.of(claim, new Counter(scope, plain))
        : List.of(claim);
  }
}
