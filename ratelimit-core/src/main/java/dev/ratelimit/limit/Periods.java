package dev.ratelimit.limit;

/**
 * When a quota's periods begin, around one time.
 *
 * @param previous the start of the period before the one that holds that time
 * @param start the start of that one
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
