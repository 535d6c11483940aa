package dev.ratelimit.limit;

/** A limit that is whole again at set times. */
public sealed interface Window extends Limit permits FixedWindow, CalendarQuota {

  /** Returns the first such time after the given one. */
  long endAfter(long micros);
}
