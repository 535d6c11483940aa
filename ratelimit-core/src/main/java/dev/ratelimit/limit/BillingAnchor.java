package dev.ratelimit.limit;

import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.YearMonth;
import java.time.temporal.ChronoUnit;

/** The day and local time at which a caller's month begins. */
public record BillingAnchor(int dayOfMonth, LocalTime time) {

  /** Truncates the time to milliseconds, which is the precision of a stored period end. */
  public static BillingAnchor at(LocalDateTime anchor) {
    return new BillingAnchor(
        anchor.getDayOfMonth(), anchor.toLocalTime().truncatedTo(ChronoUnit.MILLIS));
  }

  /** Returns the anchor in that month, or on its last day if the month is too short. */
  LocalDateTime in(YearMonth month) {
    return month.atDay(Math.min(dayOfMonth, month.lengthOfMonth())).atTime(time);
  }
}
