package dev.ratelimit.limit;

/** A limit that resets at fixed times. */
public sealed interface Window extends Limit permits FixedWindow, CalendarQuota {

  /** Returns the first reset after the given time. */
  long endAfter(long micros);
}
