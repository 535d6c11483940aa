package dev.ratelimit.engine;

import dev.ratelimit.store.Limit;
import dev.ratelimit.store.TokenBucket;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads limits such as {@code 100/min, 5/s burst 10}. */
public final class LimitParser {

  private static final int MAX_LENGTH = 1_000;
  private static final int MAX_LIMITS = 16;

  private static final Pattern SPACES = Pattern.compile("[\\s\\p{Zs}]+");
  private static final Pattern THOUSANDS = Pattern.compile("(^|, ?)\\d{1,3}, ?\\d{3}|\\d,000");
  private static final Pattern RATE =
      Pattern.compile(
          "(?<count>[^ /]+?) ?(?:requests?|reqs?|calls?|r)? ?(?:/| per | every ) ?(?<period>.+?)"
              + "(?: burst ?[=:]? ?(?<burst>\\S+))?");
  private static final Pattern COUNT = Pattern.compile("\\d+(_\\d+)*");

  private LimitParser() {}

  /**
   * Parses comma-separated limits.
   *
   * @throws IllegalArgumentException whose message is the mend
   */
  public static List<Limit> parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("Limits take at most " + MAX_LENGTH + " characters.");
    }
    String clean = SPACES.matcher(text).replaceAll(" ").strip().toLowerCase(Locale.ROOT);
    if (THOUSANDS.matcher(clean).find()) {
      throw new IllegalArgumentException(
          "A comma separates limits. Write thousands as 2000/min or 2_000/min.");
    }
    List<Limit> limits =
        Arrays.stream(clean.split(",", -1))
            .map(String::strip)
            .filter(part -> !part.isEmpty())
            .map(LimitParser::parseOne)
            .toList();
    if (limits.isEmpty() || limits.size() > MAX_LIMITS) {
      throw new IllegalArgumentException(
          "Give from 1 to " + MAX_LIMITS + " limits, such as 100/min.");
    }
    return limits;
  }

  private static Limit parseOne(String text) {
    Matcher rate = RATE.matcher(text);
    if (!rate.matches()) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is not a limit. Write a count and a period, as in 100/min or 5/s burst 10.");
    }
    long count = count(rate.group("count"));
    Duration period = PeriodParser.parse(rate.group("period"));
    if ((double) count * 1_000 > (double) Limit.MAX_PER_SECOND * (double) period.toMillis()) {
      throw new IllegalArgumentException("The highest rate is " + Limit.MAX_PER_SECOND + "/s.");
    }
    String burst = rate.group("burst");
    long capacity = burst == null ? count : count(burst);
    if ((double) capacity / (double) count * (double) period.toMillis()
        > (double) TokenBucket.MAX_FILL_TIME.toMillis()) {
      throw new IllegalArgumentException("This burst takes over ten years to refill. Lower it.");
    }
    return new TokenBucket(count, period.toMillis() * 1_000, capacity);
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
          "'" + text + "' is not a count. Use a whole number from 1 to " + Limit.MAX_COUNT + ".");
    }
    return count.longValue();
  }
}
