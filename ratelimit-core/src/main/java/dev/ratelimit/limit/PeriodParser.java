package dev.ratelimit.limit;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the period of a limit: {@code min}, {@code 15 minutes}, {@code PT1M}. */
public final class PeriodParser {

  private static final Pattern PERIOD = Pattern.compile("(\\d{1,12})? ?([a-z]+)");

  private PeriodParser() {}

  /** Takes lower-case text with single spaces. */
  public static Duration parse(String text) {
    Duration period = text.startsWith("p") ? parseIso(text) : parseUnits(text);
    if (period.compareTo(Duration.ofMillis(1)) < 0
        || period.compareTo(Limit.MAX_PERIOD) > 0
        || period.toNanosPart() % 1_000_000 != 0) {
      throw new IllegalArgumentException(
          "A period must be a whole number of milliseconds, from 1ms to "
              + Limit.MAX_PERIOD.toDays()
              + "d.");
    }
    return period;
  }

  private static Duration parseIso(String text) {
    try {
      return Duration.parse(text);
    } catch (DateTimeParseException e) {
      throw unknown(text);
    }
  }

  private static Duration parseUnits(String text) {
    Matcher matcher = PERIOD.matcher(text);
    if (!matcher.matches()) {
      throw unknown(text);
    }
    ChronoUnit unit =
        switch (matcher.group(2)) {
          case "ms", "milli", "millis", "millisecond", "milliseconds" -> ChronoUnit.MILLIS;
          case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
          case "m", "min", "mins", "minute", "minutes" -> ChronoUnit.MINUTES;
          case "h", "hr", "hrs", "hour", "hours" -> ChronoUnit.HOURS;
          case "d", "day", "days" -> ChronoUnit.DAYS;
          case "w", "wk", "wks", "week", "weeks" -> ChronoUnit.WEEKS;
          default -> throw unknown(text);
        };
    String amount = matcher.group(1);
    return unit.getDuration().multipliedBy(amount == null ? 1 : Long.parseLong(amount));
  }

  private static IllegalArgumentException unknown(String text) {
    return new IllegalArgumentException(
        "'"
            + text
            + "' is not a period. Use ms, s, min, hour, day or week, with a whole number in front if needed, as in 5/15min; or month, calendar-week or calendar-day.");
  }
}
