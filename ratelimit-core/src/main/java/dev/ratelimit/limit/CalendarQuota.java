package dev.ratelimit.limit;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.TemporalAdjusters;

/** Admits {@code capacity} in each day, week or month of a zone's calendar. */
public record CalendarQuota(long capacity, Unit unit, ZoneId zone) implements Window {

  /** A week starts on Monday. */
  public enum Unit {
    DAY,
    WEEK,
    MONTH
  }

  @Override
  public long endAfter(long micros) {
    LocalDate today = LocalDate.ofInstant(Instant.ofEpochSecond(micros / 1_000_000), zone);
    LocalDate next = after(today);
    // Where clocks go back across midnight, that day has begun once already.
    return startOf(next) > micros ? startOf(next) : startOf(after(next));
  }

  @Override
  public String shape() {
    return "calendar/" + unit;
  }

  private LocalDate after(LocalDate day) {
    return switch (unit) {
      case DAY -> day.plusDays(1);
      case WEEK -> day.with(TemporalAdjusters.next(DayOfWeek.MONDAY));
      case MONTH -> day.with(TemporalAdjusters.firstDayOfNextMonth());
    };
  }

  private long startOf(LocalDate day) {
    return day.atStartOfDay(zone).toEpochSecond() * 1_000_000;
  }
}
