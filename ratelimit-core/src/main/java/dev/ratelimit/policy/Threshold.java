package dev.ratelimit.policy;

import dev.ratelimit.limit.CalendarQuota;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A share of a quota at which {@code QuotaNearlyUsed} is published.
 *
 * @param basisPoints hundredths of a percent
 */
public record Threshold(int basisPoints) {

  public static final Threshold DEFAULT = new Threshold(8_000);

  private static final int WHOLE = 10_000;
  private static final int HIGHEST = 10 * WHOLE;
  private static final int MAX_THRESHOLDS = 10;
  private static final Pattern PERCENT = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,2})?)\\s*%");

  /**
   * Reads {@code warn-at}, such as {@code 80%, 99.5%} or {@code none}. Returns them lowest first.
   *
   * @throws IllegalArgumentException with a message that says how to fix the text
   */
  public static List<Threshold> parseAll(String text) {
    if (text.strip().equalsIgnoreCase("none")) {
      return List.of();
    }
    List<Threshold> thresholds =
        Arrays.stream(text.split(",", -1))
            .map(part -> parse(part.strip()))
            .distinct()
            .sorted(Comparator.comparingInt(Threshold::basisPoints))
            .toList();
    if (thresholds.size() > MAX_THRESHOLDS) {
      throw new IllegalArgumentException("Give at most " + MAX_THRESHOLDS + " thresholds.");
    }
    return thresholds;
  }

  public double percent() {
    return basisPoints / 100.0;
  }

  /** Only a soft quota has thresholds above 100%. */
  public boolean isReached(CalendarQuota quota, long used) {
    return used * WHOLE >= quota.capacity() * basisPoints && (quota.soft() || basisPoints <= WHOLE);
  }

  private static Threshold parse(String text) {
    Matcher percent = PERCENT.matcher(text);
    if (!percent.matches()) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is not a threshold. Write percents with a % sign and at most two decimals, as in 80%, 99.5%; or none.");
    }
    int basisPoints = new BigDecimal(percent.group(1)).movePointRight(2).intValueExact();
    if (basisPoints == 0 || basisPoints > HIGHEST) {
      throw new IllegalArgumentException(
          "'" + text + "' is out of range. A threshold is above 0% and at most 1000%.");
    }
    return new Threshold(basisPoints);
  }
}
