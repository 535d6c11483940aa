package dev.ratelimit.engine.outbound;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the times in providers' headers, and recognises each format from the text. */
final class HeaderTimes {

  private static final int LONGEST_TEXT = 64;
  private static final double LONGEST_SECONDS = (double) Duration.ofDays(366).toSeconds();

  /** September 2001, or 31 years. A larger number is a point in time and not a duration. */
  private static final double EPOCH_SECONDS = 1e9;

  private static final Pattern NUMBER = Pattern.compile("\\d+(?:\\.\\d+)?");
  private static final Pattern GO_PART = Pattern.compile("\\G(" + NUMBER + ")(h|ms|m|s|[uµ]s|ns)");
  private static final Map<String, Double> GO_UNITS =
      Map.of("h", 3600d, "m", 60d, "s", 1d, "ms", 1e-3, "us", 1e-6, "µs", 1e-6, "ns", 1e-9);

  /** RFC 3339, and the three HTTP dates without their day of the week. */
  private static final List<DateTimeFormatter> DATES =
      List.of(
          DateTimeFormatter.RFC_1123_DATE_TIME,
          DateTimeFormatter.ISO_OFFSET_DATE_TIME,
          inUtc("dd-MMM-yy HH:mm:ss 'GMT'"),
          inUtc("MMM ppd HH:mm:ss yyyy"));

  private static final Pattern DAY_OF_WEEK = Pattern.compile("^[A-Za-z]{3,9},? ");

  private HeaderTimes() {}

  /**
   * Returns the time from now until what the text says: seconds, epoch seconds or milliseconds, a
   * Go duration such as {@code 6m0s}, or a date. It is zero if that is past or malformed.
   */
  static Duration until(@Nullable String text, Instant now) {
    if (text == null || text.length() > LONGEST_TEXT) {
      return Duration.ZERO;
    } else if (NUMBER.matcher(text).matches()) {
      double number = Double.parseDouble(text);
      double seconds = number >= EPOCH_SECONDS * 1_000 ? number / 1_000 : number;
      return ofSeconds(
          number >= EPOCH_SECONDS
              ? seconds - (double) now.getEpochSecond() - now.getNano() / 1e9
              : seconds);
    }
    double goSeconds = goSeconds(text);
    Instant date = goSeconds > 0 ? null : date(text);
    return ofSeconds(
        date == null
            ? goSeconds
            : (double) (date.getEpochSecond() - now.getEpochSecond())
                + (date.getNano() - now.getNano()) / 1e9);
  }

  /**
   * Parses a number of units, where {@code perSecond} units make one second. Returns zero if the
   * text is malformed.
   */
  static Duration parseDuration(@Nullable String text, int perSecond) {
    return text != null && NUMBER.matcher(text).matches()
        ? ofSeconds(Double.parseDouble(text) / perSecond)
        : Duration.ZERO;
  }

  static @Nullable Instant date(@Nullable String text) {
    if (text == null || text.length() > LONGEST_TEXT) {
      return null;
    }
    String date = DAY_OF_WEEK.matcher(text).replaceFirst("");
    for (DateTimeFormatter format : DATES) {
      try {
        return format.parse(date, Instant::from);
      } catch (DateTimeException e) {
        // It may be in the next format.
      }
    }
    return null;
  }

  private static double goSeconds(String text) {
    double seconds = 0;
    int end = 0;
    for (Matcher part = GO_PART.matcher(text); part.find(); end = part.end()) {
      seconds += Double.parseDouble(part.group(1)) * GO_UNITS.getOrDefault(part.group(2), 0d);
    }
    return end == text.length() ? seconds : 0;
  }

  private static Duration ofSeconds(double seconds) {
    return Duration.ofMillis(Math.round(Math.max(0, Math.min(seconds, LONGEST_SECONDS)) * 1_000));
  }

  private static DateTimeFormatter inUtc(String pattern) {
    return DateTimeFormatter.ofPattern(pattern, Locale.US).withZone(ZoneOffset.UTC);
  }
}
