package dev.ratelimit.limit;

import static java.util.Objects.requireNonNullElse;

import java.math.BigInteger;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads limits such as {@code 100/min, 5/s burst 10, 1000/month soft, 2 concurrent}.
 *
 * @param algorithm for rates that do not imply one
 * @param zone for calendar quotas
 */
public record LimitParser(Algorithm algorithm, ZoneId zone) {

  private static final int MAX_LENGTH = 1_000;
  private static final int MAX_LIMITS = 16;

  private static final Pattern SPACES = Pattern.compile("[\\s\\p{Zs}]+");
  private static final Pattern THOUSANDS = Pattern.compile("(^|, ?)\\d{1,3}, ?\\d{3}|\\d,000");
  private static final Pattern RATE =
      Pattern.compile(
          "(?<count>[^ /]+?) ?(?:requests?|reqs?|calls?|r)? ?(?:/| per | every ) ?(?<period>.+?)"
              + "(?: (?<option>burst|queue) ?[=:]? ?(?<size>\\S+))?");
  private static final Pattern CONCURRENT =
      Pattern.compile("(?<count>\\S+?) ?concurrent(?: requests?| calls?)?");
  private static final Pattern CALENDAR =
      Pattern.compile("(?:1 ?)?(?:calendar[-_ ]?(day|week|month)|mo|months?)");
  private static final Pattern SOFT = Pattern.compile("(?<limit>.+) soft");
  private static final Pattern COUNT = Pattern.compile("\\d+(_\\d+)*");

  /**
   * Parses comma-separated limits.
   *
   * @throws IllegalArgumentException with a message that says how to fix the text
   */
  public Limits parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("Limits may have at most " + MAX_LENGTH + " characters.");
    }
    String clean = SPACES.matcher(text).replaceAll(" ").strip().toLowerCase(Locale.ROOT);
    if (clean.equals("unlimited") || clean.equals("blocked")) {
      return new Limits(text, List.of(), clean.equals("blocked"));
    }
    if (THOUSANDS.matcher(clean).find()) {
      throw new IllegalArgumentException(
          "A comma separates limits. Write thousands as 2000/min or 2_000/min.");
    }
    List<Limit> limits =
        Arrays.stream(clean.split(",", -1))
            .map(String::strip)
            .filter(part -> !part.isEmpty())
            .map(this::parseOne)
            .toList();
    if (limits.isEmpty() || limits.size() > MAX_LIMITS) {
      throw new IllegalArgumentException(
          "Give from 1 to " + MAX_LIMITS + " limits, such as 100/min.");
    }
    return new Limits(text, limits, false);
  }

  private Limit parseOne(String text) {
    Matcher soft = SOFT.matcher(text);
    if (!soft.matches()) {
      return parseHard(text);
    } else if (parseHard(soft.group("limit")) instanceof CalendarQuota quota) {
      return quota.asSoft();
    }
    throw new IllegalArgumentException(
        "'"
            + soft.group("limit")
            + "' cannot be soft. Only a quota for a month, calendar-week or calendar-day can, as in 1000/month soft.");
  }

  private Limit parseHard(String text) {
    Matcher concurrent = CONCURRENT.matcher(text);
    if (concurrent.matches()) {
      return new Concurrency(count(concurrent.group("count")));
    }
    Matcher rate = RATE.matcher(text);
    if (!rate.matches()) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is not a limit. Write a count and a period, as in 100/min or 5/s burst 10; or 2 concurrent; or, alone, unlimited or blocked.");
    }
    long count = count(rate.group("count"));
    String option = rate.group("option");
    Matcher calendar = CALENDAR.matcher(rate.group("period"));
    if (calendar.matches()) {
      if (option != null) {
        throw new IllegalArgumentException(
            "A calendar quota has no "
                + option
                + ". Add a separate rate limit, as in 1000/month, 5/s burst 10.");
      }
      String unit = requireNonNullElse(calendar.group(1), "month");
      return new CalendarQuota(
          count, CalendarQuota.Unit.valueOf(unit.toUpperCase(Locale.ROOT)), zone);
    }
    Rate parsed = new Rate(count, PeriodParser.parse(rate.group("period")).toMillis() * 1_000);
    if (option == null) {
      return parsed.under(algorithm);
    }
    String size = rate.group("size");
    return option.equals("burst")
        ? parsed.withBurst(count(size))
        : parsed.withQueue(size.equals("0") ? 0 : count(size));
  }

  private static long count(String text) {
    if (text.matches("\\d*\\.\\d+")) {
      throw new IllegalArgumentException(
          "A count is a whole number without dots. Lengthen the period: 1.5/s is 3/2s.");
    }
    BigInteger count =
        COUNT.matcher(text).matches() ? new BigInteger(text.replace("_", "")) : BigInteger.ZERO;
    if (count.signum() == 0 || count.compareTo(BigInteger.valueOf(Limit.MAX_COUNT)) > 0) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is not a count. Use a whole number from 1 to "
              + Limit.MAX_COUNT
              + ", or write unlimited or blocked.");
    }
    return count.longValue();
  }
}
