package dev.ratelimit.limit;

import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.YearMonth;
import java.time.temporal.ChronoUnit;

/** The day and local time at which a caller's month begins. */
public record BillingAnchor(int dayOfMonth, LocalTime time) {

  /** Drops what is finer than a millisecond, as a stored end does. */
  public static BillingAnchor at(LocalDateTime anchor) {
    return new BillingAnchor(
        anchor.getDayOfMonth(), anchor.toLocalTime().truncatedTo(ChronoUnit.MILLIS));
  }

  /** A month that lacks the day has it on its last. */
  LocalDateTime in(YearMonth month) {
    return month.atDay(Math.min(dayOfMonth, month.lengthOfMonth())).atTime(time);
  }
}
