package dev.ratelimit.limit;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.temporal.TemporalAdjusters;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Admits {@code capacity} in each day, week or month of a zone's calendar.
 *
 * @param soft whether requests beyond the capacity are allowed too
 * @param anchor when each month begins, if not on the 1st
 */
public record CalendarQuota(
    long capacity, Unit unit, ZoneId zone, boolean soft, @Nullable BillingAnchor anchor)
    implements Window {

  /** A week starts on Monday. */
  public enum Unit {
    DAY,
    WEEK,
    MONTH
  }

  public CalendarQuota(long capacity, Unit unit, ZoneId zone) {
    this(capacity, unit, zone, false, null);
  }

  /** Returns this quota with a caller's billing anchor. Only monthly quotas have an anchor. */
  public CalendarQuota anchoredAt(@Nullable BillingAnchor other) {
    return unit == Unit.MONTH ? new CalendarQuota(capacity, unit, zone, soft, other) : this;
  }

  public CalendarQuota asSoft() {
    return new CalendarQuota(capacity, unit, zone, true, anchor);
  }

  /** Returns a hard quota with the same periods. */
  public CalendarQuota cappedAt(long cap) {
    return new CalendarQuota(cap, unit, zone, false, anchor);
  }

  @Override
  public boolean canRefuse() {
    return !soft;
  }

  /**
   * Returns how long a period's count is kept after the period ends. It must be readable until the
   * next period has ended too.
   */
  public long retentionMicros() {
    return TimeUnit.DAYS.toMicros(
        switch (unit) {
          case DAY -> 2;
          case WEEK -> 14;
          case MONTH -> 35;
        });
  }

  /** Returns when the period that holds this time began. */
  public long startOfPeriod(long micros) {
    if (anchor != null) {
      return startIn(anchor, monthOfStart(anchor, micros));
    }
    LocalDate next = LocalDate.ofInstant(Instant.ofEpochSecond(endAfter(micros) / 1_000_000), zone);
    return startOf(
        switch (unit) {
          case DAY -> next.minusDays(1);
          case WEEK -> next.minusWeeks(1);
          case MONTH -> next.minusMonths(1);
        });
  }

  @Override
  public long endAfter(long micros) {
    if (anchor != null) {
      return startIn(anchor, monthOfStart(anchor, micros).plusMonths(1));
    }
    LocalDate today = LocalDate.ofInstant(Instant.ofEpochSecond(micros / 1_000_000), zone);
    LocalDate next = after(today);
    // Where clocks go back across midnight, that day has begun once already.
    return startOf(next) > micros ? startOf(next) : startOf(after(next));
  }

  @Override
  public String shape() {
    return "calendar/" + unit;
  }

  private YearMonth monthOfStart(BillingAnchor at, long micros) {
    YearMonth month =
        YearMonth.from(LocalDate.ofInstant(Instant.ofEpochSecond(micros / 1_000_000), zone));
    if (startIn(at, month) > micros) {
      return month.minusMonths(1);
    }
    // Where clocks go back across midnight, the next month may have begun once already.
    return at.dayOfMonth() == 1 && startIn(at, month.plusMonths(1)) <= micros
        ? month.plusMonths(1)
        : month;
  }

  private long startIn(BillingAnchor at, YearMonth month) {
    return at.in(month).atZone(zone).toInstant().toEpochMilli() * 1_000;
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
