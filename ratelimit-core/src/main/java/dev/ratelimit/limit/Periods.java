package dev.ratelimit.limit;

/**
 * The start times of five consecutive quota periods.
 *
 * @param previous the start of the period before the current one
 * @param start the start of the current period
 */
public record Periods(long previous, long start, long next, long following, long afterFollowing) {

  public static Periods around(CalendarQuota quota, long micros) {
    long start = quota.startOfPeriod(micros);
    long next = quota.endAfter(start);
    long following = quota.endAfter(next);
    return new Periods(
        quota.startOfPeriod(start - 1), start, next, following, quota.endAfter(following));
  }

  public boolean isAround(long micros) {
    return start <= micros && micros < next;
  }
}
