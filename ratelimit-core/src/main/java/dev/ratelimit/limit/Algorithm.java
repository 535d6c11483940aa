package dev.ratelimit.limit;

import dev.ratelimit.support.Names;
import java.util.Arrays;

/** How a policy enforces its rates. */
public enum Algorithm {
  /** Refills evenly, and lets an idle caller spend a whole bucket at once. */
  TOKEN_BUCKET,
  /** Makes requests wait, so that they pass evenly spaced. */
  LEAKY_BUCKET,
  /** Counts in periods that are aligned to the clock. */
  FIXED_WINDOW,
  /** Never admits more than the limit in any stretch of one period. */
  SLIDING_WINDOW_LOG,
  /** Estimates the log from two counts. */
  SLIDING_WINDOW_COUNTER;

  /** Reads a name in any spelling. */
  public static Algorithm parse(String text) {
    return Arrays.stream(values())
        .filter(algorithm -> Names.canonical(algorithm.name()).equals(Names.canonical(text)))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "Use one of " + Arrays.stream(values()).map(Names::ofConstant).toList() + "."));
  }
}
